import { isAbsolute, relative, resolve } from "node:path";
import { errorCode } from "@/lib/common/text";
import { CodedError } from "@/lib/engine/coded-error";
import { TMP } from "../sandbox/scratch";
import type { ToolContext } from "../tool";
import { type FileContent, readBytes } from "./read";
import { isInside, realLocation, Workspace } from "./workspace";

/** Reads a file that the chat's sandboxed commands see in `/tmp`. `undefined` if the path means something else. */
export async function readTemporary(
  path: string,
  { workspace, sandbox, chat }: ToolContext,
): Promise<FileContent | undefined> {
  const folder = sandbox.scratchOf(chat.id).tmp;
  // Without a sandbox, the folder holds only kept outputs, and goes by its real path.
  const shown = sandbox.active ? TMP : folder;
  if (!isAbsolute(path) || !isInside(resolve(path), shown)) return undefined;
  const real = await realLocation(path).catch(() => path);
  if (workspace.project.allows(real) || isInside(path, workspace.shownRoot)) return undefined;
  const tmp = await Workspace.open(folder, []);
  const content = await readBytes(tmp, relative(shown, path)).catch((error: unknown) => {
    if (errorCode(error) !== "outside_workspace") throw error;
    throw new CodedError("outside_workspace", `${path} is a link that leads outside the workspace and /tmp.`);
  });
  if (content) return content;
  throw new CodedError(
    "not_found",
    `There is no file ${path} in this chat's own /tmp, and the user's lies outside the workspace.`,
  );
}
