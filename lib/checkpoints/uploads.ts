import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { hashOf, type Objects } from "./objects";
import type { Change } from "./path-states";
import { ancestorsOf, below } from "./paths";

// Anyone can attach a file while a command runs in the same folder, and that command's scan then finds it.
// So before Weft writes an upload, it leaves a note in the store, which every instance reads.

export const UPLOAD_NOTES = "uploads";
const UPLOAD_FOLDER = /^(?:.*\/)?uploads\/[\da-f]{8}(?=\/|$)/;

function noteOf(store: string, folder: string): string {
  return join(store, UPLOAD_NOTES, hashOf(Buffer.from(folder)));
}

/** `folder` is the real path of the new folder that the upload gets. */
export async function noteUpload(store: string, folder: string, names: string[]): Promise<void> {
  await mkdir(dirname(noteOf(store, folder)), { recursive: true, mode: 0o700 });
  for (const path of [folder, ...names.map((name) => below(folder, name))])
    await writeFile(noteOf(store, path), "", { flush: true });
}

export function withoutUploads({ folder: store }: Objects, root: string, changes: Change[]): Change[] {
  const isUpload = ({ path, before }: Change): boolean =>
    !before && UPLOAD_FOLDER.test(below(root, path)) && existsSync(noteOf(store, below(root, path)));
  const uploads = new Set(changes.filter(isUpload));
  if (uploads.size === 0) return changes;
  const madeForThem = new Set([...uploads].flatMap(({ path }) => ancestorsOf(path).filter(isUploadsFolder)));
  return changes.filter((change) => !uploads.has(change) && (change.before || !madeForThem.has(change.path)));
}

function isUploadsFolder(path: string): boolean {
  return /(^|\/)uploads$/.test(path);
}
