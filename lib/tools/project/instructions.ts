import { existsSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { keepEnds } from "@/lib/common/text";
import type { Instructions } from "@/lib/protocol/messages";
import { isInside, Workspace } from "../files/workspace";
import { findRepository } from "../sandbox/repository";
import { readText } from "./read-text";

/** A folder's instructions are the first of these that says anything. */
const NAMES = ["AGENTS.override.md", "AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"];
const FILE_CHARS = 40_000;
const IMPORTS = 20;
const CODE_OR_IMPORT = /```[\s\S]*?```|`[^`\n]*`|(?<=^|\s)@(\S+\.md)\b/g;

/** What holds in all of a workspace, the most general first: the person's own, then from the repository's top down. */
export async function standingInstructions(
  dataFolder: string,
  workspace: Workspace,
): Promise<Instructions[]> {
  const own = await Workspace.open(dataFolder, []);
  const { root, project } = workspace;
  const top = (await findRepository(workspace))?.top ?? root;
  const tree = top === root ? workspace : await Workspace.open(top, workspace.secrets);
  const above = top === root ? [] : [top, ...foldersBelow(top, project.root)].slice(0, -1);
  const found = await Promise.all([
    instructionsIn(own, own.root),
    ...above.map((folder) => instructionsIn(tree, folder)),
    instructionsIn(root === project.root ? tree : workspace, root),
  ]);
  const nameOf = (path: string): string => relative(isInside(path, root) ? root : project.root, path);
  return found.flatMap((file, index) =>
    file ? { ...file, path: index === 0 ? "The user's own AGENTS.md" : nameOf(file.path) } : [],
  );
}

/** The instructions of the folders on the way from the workspace down to `folder`. */
export async function nestedInstructions(workspace: Workspace, folder: string): Promise<Instructions[]> {
  // What a dependency tells its own developers is nothing for this project.
  const folders = foldersBelow(workspace.root, folder).filter(
    (path) => !/\/(node_modules|site-packages)(\/|$)/.test(path.slice(workspace.root.length)),
  );
  const found = await Promise.all(folders.map((path) => instructionsIn(workspace, path)));
  return found.flatMap((file) => (file ? { ...file, path: relative(workspace.root, file.path) } : []));
}

function foldersBelow(top: string, folder: string): string[] {
  const steps = relative(top, folder).split(sep).filter(Boolean);
  return steps[0] === ".." ? [] : steps.map((_, index) => join(top, ...steps.slice(0, index + 1)));
}

async function instructionsIn(tree: Workspace, folder: string): Promise<Instructions | undefined> {
  for (const path of NAMES.map((name) => join(folder, name))) {
    const text = existsSync(path) && (await withImports(tree, path, new Set()));
    if (text) return { path, text: keepEnds(text, FILE_CHARS) };
  }
  return undefined;
}

/** `@other.md` outside code brings that file along, once. */
async function withImports(tree: Workspace, path: string, seen: Set<string>): Promise<string | undefined> {
  if (seen.has(path) || seen.size > IMPORTS) return undefined;
  seen.add(path);
  const text = await readText(tree, path).catch(() => undefined);
  const parts = [text];
  for (const [, name] of text?.matchAll(CODE_OR_IMPORT) ?? []) {
    const imported = name && (await withImports(tree, join(dirname(path), name), seen));
    if (imported) parts.push(`${name} says:\n\n${imported}`);
  }
  return text && parts.join("\n\n");
}
