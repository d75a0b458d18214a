import { describeError } from "@/lib/common/text";
import type { FileChange, Reversed } from "@/lib/protocol/changes";
import { LIMITS } from "@/lib/protocol/limits";
import { applyChanges } from "./apply";
import { reversed } from "./compare";
import { gapOf } from "./coverage";
import { describer, listed, reviewed } from "./describe";
import { type Checkpoint, History, isAmong, isCall, type NetChange } from "./history";
import { filesInUse, outdatedJournals } from "./in-use";
import { hashOf, type Objects } from "./objects";
import { possibleOnlyCopies } from "./only-copies";
import { narrowed, planReversal, type Step, withSavedContents } from "./plan";
import { refusalOf } from "./refusals";
import type { Chat } from "./reviewing";

// The work of taking a chat's changes back.

export type Reversal = Chat & { paths?: string[]; force: boolean; dryRun: boolean; capBytes: number } & (
    | {
        undoFrom: number;
        /** Only these calls, and none of the later ones. */
        calls?: string[];
      }
    | { redo: number }
  );

export interface Prepared extends Pick<Reversed, "changes" | "total" | "not_covered"> {
  /** The tasks that it takes changes of back. */
  taskIds?: string[];
  /** What to apply. There is none for a dry run, or if there is nothing to do. */
  record?: string;
}

/** Plans an undo or a redo, and saves all that it is going to overwrite. */
export function prepare(objects: Objects, reversal: Reversal): Prepared {
  const { root, paths, force, dryRun } = reversal;
  const history = new History(objects, reversal.checkpoints);
  const all = toReverse(history, reversal);
  if (!all || all.some(({ before }) => before?.type === "file" && !objects.has(before.hash)))
    throw refusalOf("expired");
  const unknown = paths?.filter((path) => narrowed(history.changes, [path]).length === 0) ?? [];
  if (unknown.length > 0) throw refusalOf("unknown_path", unknown);

  const overtaken = "redo" in reversal ? takenBackAgain(history, reversal.redo, all) : [];
  if (overtaken.length > 0) throw refusalOf("later_undo", overtaken);

  const wanted = paths ? narrowed(all, paths) : all;
  const from = "undoFrom" in reversal ? reversal.undoFrom : Number.POSITIVE_INFINITY;
  const calls = "undoFrom" in reversal ? reversal.calls : undefined;
  const onlyCopies = possibleOnlyCopies(history, from, all);
  // Whoever names such a file gets a conflict, and can then force it.
  const kept = wanted.filter(({ path }) => onlyCopies.has(path) && !paths?.includes(path));
  const keptPaths = new Set(kept.map(({ path }) => path));
  const plan = planReversal(
    objects,
    root,
    wanted.flatMap((change) =>
      keptPaths.has(change.path)
        ? []
        : { ...change, isShared: change.isShared || onlyCopies.has(change.path) },
    ),
  );
  const inUse = filesInUse(root, plan.steps);
  if (!dryRun && inUse.length > 0) throw refusalOf("in_use", inUse);
  const pathsOf = (steps: Step[]): string[] => steps.map(({ path }) => path);
  const isRefused = !dryRun && !force && plan.steps.some(({ conflict }) => conflict);
  // What it overwrites must stay saved beside what it brings back, or it couldn't be redone.
  const room = Math.min(LIMITS.checkpointBytes - 1, reversal.capBytes / 2);
  const keep = (bytes: Buffer): string | undefined =>
    objects.addedBytes + bytes.length <= room || objects.isStored(hashOf(bytes))
      ? objects.put(bytes)
      : undefined;
  const reader = { maxBytes: LIMITS.checkpointBytes - 1, keep };
  const steps = dryRun || isRefused ? plan.steps : withSavedContents(root, plan.steps, reader);
  const conflicts = steps.filter(({ conflict }) => conflict);
  const blocked = steps.filter(({ before }) => before?.type === "unsaved");
  if (!dryRun && !force && conflicts.length > 0) throw refusalOf("conflict", pathsOf(conflicts));
  if (!dryRun && blocked.length > 0) throw refusalOf("blocked", pathsOf(blocked));
  const journals = dryRun ? [] : outdatedJournals(root, steps);
  if (journals.length > 0) throw refusalOf("journal_applied", journals);

  const isNeeded =
    !dryRun && (plan.settled.length > 0 || ("redo" in reversal && !isRedone(history, reversal.redo)));
  const record = {
    changes: steps.map(({ path, before, after }) => ({ path, before, after })),
    gaps: [],
    cancels: plan.settled,
    calls,
  };
  const settled = new Set(plan.settled);
  const cancelled = history.changes.filter(
    (change) => isAmong(change, from, calls) && !change.undoneBy && settled.has(change.path),
  );
  return {
    ...reviewed(objects, root, steps),
    not_covered: [
      ...inUse.map((path) => gapOf(path, "in_use", true)),
      ...history.gapsOf(takenBack(history, from, calls)).filter(({ changed }) => changed),
      ...listed(kept).map(({ path }) => gapOf(path, "only_copy", true)),
    ].slice(0, LIMITS.listedGaps),
    taskIds: [...new Set(cancelled.map(({ checkpoint }) => checkpoint.task_id))],
    record: isNeeded ? objects.putRecord(record) : undefined,
  };
}

/** The paths of an undo that a later one, which still stands, has taken further back. */
function takenBackAgain(history: History, position: number, changes: NetChange[]): string[] {
  const own = history.checkpoints.find((checkpoint) => checkpoint.position === position)?.refers_to ?? 0;
  const later = history.checkpoints.filter(
    (checkpoint) =>
      checkpoint.kind === "undo" &&
      checkpoint.position > position &&
      (checkpoint.refers_to ?? 0) <= own &&
      !history.isRedone(checkpoint),
  );
  const paths = new Set(later.flatMap((checkpoint) => history.recordOf(checkpoint)?.cancels ?? []));
  return changes.flatMap(({ path }) => (paths.has(path) ? path : []));
}

function isRedone(history: History, position: number): boolean {
  return history.checkpoints.some(
    (checkpoint) => checkpoint.position === position && history.isRedone(checkpoint),
  );
}

function takenBack({ checkpoints }: History, from: number, calls: string[] | undefined): Checkpoint[] {
  return checkpoints.filter(
    (checkpoint) =>
      checkpoint.position >= from &&
      isCall(checkpoint) &&
      (!calls || checkpoint.call_ids.some((id) => calls.includes(id))),
  );
}

/** `undefined` if some of it is no longer saved. */
function toReverse(history: History, reversal: Reversal): NetChange[] | undefined {
  if ("undoFrom" in reversal) {
    const { undoFrom, calls } = reversal;
    return takenBack(history, undoFrom, calls).every((checkpoint) => history.recordOf(checkpoint))
      ? history.standingFrom(undoFrom, calls)
      : undefined;
  }
  const undo = history.checkpoints.find(({ position }) => position === reversal.redo);
  if (isRedone(history, reversal.redo)) return [];
  return undo && history.recordOf(undo)?.changes.map((change) => ({ ...change, isShared: false }));
}

export type Applied = Pick<Reversed, "total"> & { changes: FileChange[]; skipped: string[] };

/** Applies a record, or if that fails part of the way, takes back what it had done. */
export function apply(
  objects: Objects,
  { root, record }: { root: string; record: string },
): Applied | { error: string } {
  const changes = objects.record(record)?.changes;
  if (!changes) return { error: gapOf(".", "expired").reason };
  try {
    const skipped = applyChanges(objects, root, changes);
    const done = listed(changes.filter(({ path }) => !skipped.includes(path)));
    return {
      changes: done.slice(0, LIMITS.changesInUndo).map(describer(objects)),
      total: done.length,
      skipped,
    };
  } catch (error) {
    try {
      applyChanges(objects, root, changes.map(reversed));
      return { error: `${describeError(error)} The files are as they were.` };
    } catch {
      return {
        error: `${describeError(error)} Some files have gone back and some haven't: mend the cause, and try again.`,
      };
    }
  }
}
