import { rm, rmdir } from "node:fs/promises";
import { dirname } from "node:path";
import type { Connection } from "@/db/connection";
import { Refused } from "@/lib/protocol/errors";
import type { Attachment, PromptPayload } from "@/lib/protocol/messages";
import { type StoredFile, storeContents } from "@/lib/store/sessions/attachments";
import { writeAtomically } from "@/lib/tools/files/change";
import type { Workspace } from "@/lib/tools/files/workspace";

export interface Upload {
  attachment: Attachment;
  data: Buffer;
}

/** Stores every upload's contents, and writes those that aren't images into the workspace. */
export async function storeUploads(
  connection: Connection,
  workspace: Workspace,
  uploads: Upload[],
): Promise<StoredFile[]> {
  const files: StoredFile[] = [];
  for (const { attachment, data } of uploads) {
    const { attachment_id: id, name, mime_type, path } = attachment;
    try {
      if (path) await writeAtomically(workspace, await workspace.resolve(path), data);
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
    if (part.type !== "attachment" || !part.path) continue;
    const folder = await workspace.resolve(dirname(part.path));
    await rm(`${folder}/${part.name}`, { force: true });
    for (const empty of [folder, dirname(folder)]) await rmdir(empty).catch(() => {});
  }
}
