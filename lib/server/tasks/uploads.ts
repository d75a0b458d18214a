import { existsSync } from "node:fs";
import { rm, rmdir, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Connection } from "@/db/connection";
import { noteUpload } from "@/lib/checkpoints/uploads";
import { flush } from "@/lib/common/durable";
import { Refused } from "@/lib/protocol/errors";
import type { Attachment, PromptPayload } from "@/lib/protocol/messages";
import { type StoredFile, storeContents } from "@/lib/store/sessions/attachments";
import { inFolder, makeFolder } from "@/lib/tools/files/folders";
import { readBytes } from "@/lib/tools/files/read";
import type { Workspace } from "@/lib/tools/files/workspace";

export interface Upload {
  attachment: Attachment;
  data: Buffer;
}

/** Beside an upload, the first hides its folder from git. The second, which ripgrep ranks higher, shows it to searches again. */
export const IGNORE_FILES = { ".gitignore": "*\n", ".ignore": "!*\n.gitignore\n.ignore\n" };

export function uploadFolder(attachmentId: string): string {
  return `uploads/${attachmentId.slice(0, 8)}`;
}

/** The file that is written for an attachment, and removed with it. One that was sent again names an earlier one's file, and has none. */
function ownPath({ attachment_id, path }: Attachment): string | undefined {
  return path?.startsWith(`${uploadFolder(attachment_id)}/`) ? path : undefined;
}

/** Where one of the earlier attachments still lies in the workspace with this name and these very bytes. */
export async function pathOfSameUpload(
  workspace: Workspace,
  earlier: Attachment[],
  name: string,
  data: Buffer,
): Promise<string | undefined> {
  for (const { path, ...other } of earlier) {
    if (!path || other.name !== name || other.size !== data.length) continue;
    const onDisk = await readBytes(workspace, path, data.length).catch(() => undefined);
    if (onDisk?.bytes.equals(data)) return path;
  }
  return undefined;
}

/** Stores every upload's contents, and writes those that aren't images into the workspace. */
export async function storeUploads(
  connection: Connection,
  workspace: Workspace,
  uploads: Upload[],
  { isPersons, checkpointStore }: { isPersons: boolean; checkpointStore: string },
): Promise<StoredFile[]> {
  const beside = isPersons || existsSync(join(workspace.root, ".git")) ? Object.entries(IGNORE_FILES) : [];
  const write = async (path: string, data: Buffer): Promise<void> => {
    const folder = await workspace.resolve(dirname(path));
    const contents: [string, Buffer | string][] = [...beside, [basename(path), data]];
    await noteUpload(
      checkpointStore,
      folder,
      contents.map(([name]) => name),
    );
    await makeFolder(folder);
    await inFolder(folder, async (pinned) => {
      for (const [name, bytes] of contents)
        await writeFile(join(pinned, name), bytes, { flag: "wx", flush: true });
      await flush(pinned);
    });
  };
  const files: StoredFile[] = [];
  for (const { attachment, data } of uploads) {
    const { attachment_id: id, name, mime_type } = attachment;
    const path = ownPath(attachment);
    try {
      if (path) await write(path, data);
    } catch {
      throw new Refused(409, "workspace_unwritable", `${name} can't be written to ${path} in the workspace.`);
    }
    files.push({ id, name, mime_type, hash: await storeContents(connection, data) });
  }
  return files;
}

/** Takes a prompt's files out of the workspace again, with the folders that this leaves empty. */
export async function removeUploads(workspace: Workspace, prompt: PromptPayload[]): Promise<void> {
  for (const part of prompt) {
    const path = part.type === "attachment" && ownPath(part);
    if (!path) continue;
    const folder = await workspace.resolve(dirname(path));
    if (!existsSync(folder)) continue;
    for (const name of [basename(path), ...Object.keys(IGNORE_FILES)])
      await inFolder(folder, (pinned) => rm(join(pinned, name), { force: true }));
    for (const empty of [folder, dirname(folder)].filter((path) => workspace.allows(dirname(path))))
      await inFolder(dirname(empty), (pinned) => rmdir(join(pinned, basename(empty)))).catch(() => {});
  }
}
