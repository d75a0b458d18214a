import { basename, dirname, join, relative } from "node:path";
import { formatCount } from "@/lib/common/text";
import { CodedError } from "@/lib/engine/coded-error";
import { Refused } from "@/lib/protocol/errors";
import { closestName } from "../near-miss";
import { listFiles } from "./ripgrep";
import type { Workspace } from "./workspace";

const MAX_FILE_BYTES = 64 * 1024 * 1024;
const HINT_SEARCH_MS = 2000;

export interface FileContent {
  bytes: Buffer;
  mode: number;
  uid: number;
  gid: number;
}

export async function readBytes(
  workspace: Workspace,
  path: string,
  maxBytes = MAX_FILE_BYTES,
): Promise<FileContent | undefined> {
  const opened = await workspace.openFile(path);
  if (!opened) return undefined;
  const { size, mode, uid, gid } = opened.stats;
  try {
    if (size > maxBytes)
      throw new Refused(
        413,
        "file_too_large",
        `${path} has ${formatCount(size)} bytes, over the limit of ${formatCount(maxBytes)}. Use exec_command on it.`,
      );
    return { bytes: await opened.file.readFile(), mode, uid, gid };
  } finally {
    await opened.file.close();
  }
}

/** Says that there is no such file, and which one may have been meant. */
export async function noSuchFile(workspace: Workspace, path: string): Promise<Error> {
  const real = await workspace.resolve(path);
  const siblings = await workspace.siblingsOf(real);
  const sibling = closestName(
    basename(real),
    siblings.map(({ name }) => name),
  );
  const everywhere = await listFiles(workspace, AbortSignal.timeout(HINT_SEARCH_MS)).catch(() => []);
  const meant = new Set([
    ...everywhere
      .filter((other) => basename(other).toLowerCase() === basename(real).toLowerCase())
      .slice(0, 3),
    ...(sibling ? [relative(workspace.root, join(dirname(real), sibling))] : []),
  ]);
  const hint =
    meant.size > 0
      ? `Did you mean ${[...meant].join(" or ")}?`
      : "Find it with search_files, or create it with write_file.";
  return new CodedError("not_found", `There is no file ${path}. ${hint}`);
}
