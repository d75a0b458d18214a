import { errorCode } from "@/lib/common/text";
import type { Hunk } from "@/lib/protocol/changes";
import { notFound, Refused } from "@/lib/protocol/errors";
import { LIMITS } from "@/lib/protocol/limits";
import { decode } from "@/lib/tools/text/encoding";
import { rewritten } from "@/lib/tools/text/rewrite";
import { versionOf } from "./describe";
import { type Checkpoint, History, isEdit } from "./history";
import { linesOf, mergeStates, readForMerge, withLines } from "./merge";
import type { Objects } from "./objects";
import type { FileState } from "./path-states";
import { type Chat, changeAt, type FileInPart } from "./reviewing";

// Each routine plans a person's change to one file, saves both its versions, and writes nothing.

export interface PlannedEdit {
  path: string;
  hash: string;
  /** The last task whose change to the file stands. */
  taskId?: string;
  /** There is none if the file is like that already. */
  record?: string;
}

export function planEdit(
  objects: Objects,
  { root, checkpoints, path, content, hash }: Chat & Record<"path" | "content" | "hash", string>,
): PlannedEdit {
  const now = writableAt(objects, root, path);
  if (now.hash !== hash.toLowerCase())
    throw new Refused(409, "file_changed", `${path} has changed since it was read, so nothing was written.`);
  const current = objects.read(now.hash);
  const encoding = decode(current)?.encoding;
  if (!encoding) throw new Refused(415, "binary_file", `${path} isn't text, so nothing was written.`);
  try {
    const { bytes } = rewritten(current, { file_path: path, content });
    return planned(objects, checkpoints, path, now, {
      ...now,
      size: bytes.length,
      hash: objects.remember(bytes),
    });
  } catch (error) {
    if (errorCode(error) !== "wrong_encoding") throw error;
    const message = `${path} is in ${encoding}, which lacks a character of the new text, so nothing was written.`;
    throw new Refused(400, "wrong_encoding", message);
  }
}

export function planHunkUndo(
  objects: Objects,
  { hunk, version, ...file }: FileInPart & { hunk: Hunk; version: string },
): PlannedEdit {
  const change = changeAt(objects, file);
  const [before, after] = change ? [linesOf(objects, change.before), linesOf(objects, change.after)] : [];
  if (change?.after?.type !== "file" || !before || !after || versionOf(change) !== version)
    throw new Refused(409, "diff_outdated", `The changes to ${file.path} are no longer as they were shown.`);
  // A side without lines names the line before it.
  const [from, at] = [hunk.old_start - Math.sign(hunk.old_lines), hunk.new_start - Math.sign(hunk.new_lines)];
  const theirs = withLines(objects, change.after, [
    ...after.slice(0, at),
    ...before.slice(from, from + hunk.old_lines),
    ...after.slice(at + hunk.new_lines),
  ]);
  const now = writableAt(objects, file.root, change.path);
  const merged = mergeStates(objects, { base: change.after, ours: now, theirs });
  if (merged?.type !== "file")
    throw new Refused(
      409,
      "conflict",
      `Those lines of ${file.path} have changed since, so nothing was written.`,
      {
        paths: [file.path],
      },
    );
  return planned(objects, file.checkpoints, change.path, now, merged);
}

function writableAt(objects: Objects, root: string, path: string): FileState {
  const now = readForMerge(objects, root, path);
  if (now?.type === "unsaved")
    throw new Refused(
      409,
      "blocked",
      `${path} is git's own, unreadable or over ${LIMITS.mergedFileBytes / 2 ** 20} MB, so an edit couldn't be undone. Nothing was written.`,
    );
  if (now?.type !== "file") throw notFound("file");
  if (!(now.mode & 0o200))
    throw new Refused(403, "read_only", `${path} is read-only, so nothing was written.`);
  return now;
}

function planned(
  objects: Objects,
  checkpoints: Checkpoint[],
  path: string,
  before: FileState,
  after: FileState,
): PlannedEdit {
  if (before.hash === after.hash) return { path, hash: after.hash };
  const last = new History(objects, checkpoints).changes.findLast(
    (change) => change.path === path && !change.undoneBy && !isEdit(change.checkpoint),
  );
  const record = objects.putRecord({ changes: [{ path, before, after }], gaps: [] });
  return { path, hash: after.hash, taskId: last?.checkpoint.task_id, record };
}
