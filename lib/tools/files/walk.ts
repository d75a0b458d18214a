import { readdir } from "node:fs/promises";
import { join } from "node:path";
import ignore, { type Ignore } from "ignore";
import { decode } from "./encoding";
import { readBytes } from "./read";
import type { Workspace } from "./workspace";

interface IgnoreFile {
  /** The folder that its patterns are relative to, with a trailing slash unless it is the root. */
  folder: string;
  patterns: Ignore;
}

/** The workspace's files that git wouldn't ignore, a folder at a time. Links to folders aren't followed. */
export async function* walk(
  workspace: Workspace,
  folder = "",
  inherited: IgnoreFile[] = [],
): AsyncGenerator<string[]> {
  const sources = folder ? [`${folder}.gitignore`] : [".git/info/exclude", ".gitignore"];
  const ignoreFiles = [...inherited];
  for (const source of sources) {
    const content = await readBytes(workspace, source).catch(() => undefined);
    const text = content && decode(content.bytes)?.text;
    if (text)
      ignoreFiles.push({
        folder,
        patterns: ignore({ ignorecase: false, allowRelativePaths: true }).add(text),
      });
  }

  const children = await readdir(join(workspace.root, folder), { withFileTypes: true }).catch(() => []);
  const paths = children
    .filter(({ name }) => name !== ".git" && workspace.allows(join(workspace.root, folder, name)))
    .map((child) => `${folder}${child.name}${child.isDirectory() ? "/" : ""}`)
    .filter((path) => !isIgnored(path, ignoreFiles))
    .sort();
  yield paths.filter((path) => !path.endsWith("/"));
  for (const path of paths) if (path.endsWith("/")) yield* walk(workspace, path, ignoreFiles);
}

/** The deepest file that speaks of a path decides. */
function isIgnored(path: string, ignoreFiles: IgnoreFile[]): boolean {
  for (const { folder, patterns } of ignoreFiles.toReversed()) {
    const { ignored, unignored } = patterns.test(path.slice(folder.length));
    if (ignored || unignored) return ignored;
  }
  return false;
}
