import { describeError } from "@/lib/common/text";
import type { FileChange, FileDiff, Reversed, Review, ReviewedChange } from "@/lib/protocol/changes";
import { LIMITS } from "@/lib/protocol/limits";
import type { TaskTotal } from "@/lib/protocol/messages";
import { applyChanges } from "./apply";
import { reversed } from "./compare";
import { gapOf } from "./coverage";
import { describer, listed, unifiedDiff } from "./describe";
import { type Checkpoint, History, isCall, type NetChange, netOf } from "./history";
import { filesInUse, outdatedJournals } from "./in-use";
import { hashOf, type Objects } from "./objects";
import { possibleOnlyCopies } from "./only-copies";
import { narrowed, planReversal, type Step, withSavedContents } from "./plan";

// The work of looking at a chat's changes, and of taking them back.

export interface Chat {
  root: string;
  checkpoints: Checkpoint[];
}

type OfTask = Chat & { taskId?: string };

/** A task's changes, also those that were undone, or else all that stand. */
function changesOf(history: History, taskId: string | undefined): NetChange[] {
  return taskId
    ? netOf(history.changes.filter(({ checkpoint }) => checkpoint.task_id === taskId))
    : history.standingFrom(0);
}

export function review(objects: Objects, { root, checkpoints, taskId }: OfTask): Review {
  const history = new History(objects, checkpoints);
  const own = checkpoints.filter(
    (checkpoint) => isCall(checkpoint) && (!taskId || checkpoint.task_id === taskId),
  );
  const all = listed(changesOf(history, taskId));
  const shown = all.slice(0, LIMITS.listedChanges);
  const standing = narrowed(
    history.standingFrom(own[0]?.position ?? 0),
    shown.map(({ path }) => path),
  );
  const conflicts = new Set(
    planReversal(root, standing).steps.flatMap(({ path, conflict }) => (conflict ? path : [])),
  );
  const undos = new Map(
    history.changes.flatMap(({ checkpoint, path, undoneBy }) =>
      undoneBy && (!taskId || checkpoint.task_id === taskId) ? [[path, undoneBy]] : [],
    ),
  );
  const describe = describer(objects);
  return {
    changes: shown.map((change) => {
      const undone = taskId !== undefined && undos.has(change.path);
      return {
        ...describe(change),
        conflict: !undone && conflicts.has(change.path),
        ...(undone && { undone }),
      };
    }),
    total: all.length,
    not_covered: history.gapsOf(own),
    first_task_id: own.find((checkpoint) => history.recordOf(checkpoint))?.task_id,
    undo_id: [...new Set(undos.values())].sort((a, b) => b.position - a.position)[0]?.id,
  };
}

export function total(objects: Objects, { checkpoints, taskId }: Chat & { taskId: string }): TaskTotal {
  const history = new History(objects, checkpoints);
  const all = listed(changesOf(history, taskId));
  const counted = all.slice(0, LIMITS.listedChanges).map(describer(objects));
  const sum = (side: "lines_added" | "lines_removed"): number =>
    counted.reduce((lines, change) => lines + change[side], 0);
  return {
    task_id: taskId,
    files: all.length,
    lines_added: sum("lines_added"),
    lines_removed: sum("lines_removed"),
    not_undoable: history.gapsOf(checkpoints.filter(isCall)).filter(({ changed }) => changed).length,
  };
}

/** A URL can't carry a name that isn't UTF-8, so such a name is found by how it shows. */
export function diff(
  objects: Objects,
  { checkpoints, taskId, path }: OfTask & { path: string },
): FileDiff | undefined {
  const change = changesOf(new History(objects, checkpoints), taskId).find(
    (other) => other.path.toWellFormed() === path,
  );
  return change && unifiedDiff(objects, change);
}

export type Reversal = Chat & { paths?: string[]; force: boolean; dryRun: boolean; capBytes: number } & (
    | { undoFrom: number }
    | { redo: number }
  );

export interface Prepared extends Pick<Reversed, "changes" | "total" | "not_covered"> {
  /** The tasks that it takes changes of back. */
  taskIds?: string[];
  /** Why it can't be done, and the paths that are the cause. */
  refusal?: {
    code: "expired" | "unknown_path" | "conflict" | "blocked" | "in_use" | "journal_applied" | "later_undo";
    paths: string[];
  };
  /** What to apply. There is none for a dry run, or if there is nothing to do. */
  record?: string;
}

/** Plans an undo or a redo, and saves all that it is going to overwrite. */
export function prepare(objects: Objects, reversal: Reversal): Prepared {
  const { root, paths, force, dryRun } = reversal;
  const refuse = (code: NonNullable<Prepared["refusal"]>["code"], because: string[] = []): Prepared => ({
    changes: [],
    total: 0,
    not_covered: [],
    refusal: { code, paths: because.sort() },
  });
  const history = new History(objects, reversal.checkpoints);
  const all = toReverse(history, reversal);
  if (!all || all.some(({ before }) => before?.type === "file" && !objects.has(before.hash)))
    return refuse("expired");
  const unknown = paths?.filter((path) => narrowed(history.changes, [path]).length === 0) ?? [];
  if (unknown.length > 0) return refuse("unknown_path", unknown);

  const overtaken = "redo" in reversal ? takenBackAgain(history, reversal.redo, all) : [];
  if (overtaken.length > 0) return refuse("later_undo", overtaken);

  const wanted = paths ? narrowed(all, paths) : all;
  const from = "undoFrom" in reversal ? reversal.undoFrom : Number.POSITIVE_INFINITY;
  const onlyCopies = possibleOnlyCopies(history, from, all);
  // Whoever names such a file gets a conflict, and can then force it.
  const kept = wanted.filter(({ path }) => onlyCopies.has(path) && !paths?.includes(path));
  const keptPaths = new Set(kept.map(({ path }) => path));
  const plan = planReversal(
    root,
    wanted.flatMap((change) =>
      keptPaths.has(change.path)
        ? []
        : { ...change, isShared: change.isShared || onlyCopies.has(change.path) },
    ),
  );
  const inUse = filesInUse(root, plan.steps);
  if (!dryRun && inUse.length > 0) return refuse("in_use", inUse);
  const pathsOf = (steps: Step[]): string[] => steps.map(({ path }) => path);
  const isRefused = !dryRun && !force && plan.steps.some(({ conflict }) => conflict);
  // What it overwrites must stay saved beside what it brings back, or it couldn't be redone.
  const room = Math.min(LIMITS.checkpointBytes - 1, reversal.capBytes / 2);
  const keep = (bytes: Buffer): string | undefined =>
    objects.addedBytes + bytes.length <= room || objects.has(hashOf(bytes)) ? objects.put(bytes) : undefined;
  const reader = { maxBytes: LIMITS.checkpointBytes - 1, keep };
  const steps = dryRun || isRefused ? plan.steps : withSavedContents(root, plan.steps, reader);
  const conflicts = steps.filter(({ conflict }) => conflict);
  const blocked = steps.filter(({ before }) => before?.type === "unsaved");
  if (!dryRun && !force && conflicts.length > 0) return refuse("conflict", pathsOf(conflicts));
  if (!dryRun && blocked.length > 0) return refuse("blocked", pathsOf(blocked));
  const journals = dryRun ? [] : outdatedJournals(root, steps);
  if (journals.length > 0) return refuse("journal_applied", journals);

  const shown = [...new Set([...listed(steps), ...conflicts])];
  const describe = describer(objects);
  const changes = shown
    .slice(0, LIMITS.listedChanges)
    .map((step): ReviewedChange => ({ ...describe(step), conflict: step.conflict }));
  const isNeeded =
    !dryRun && (plan.settled.length > 0 || ("redo" in reversal && !isRedone(history, reversal.redo)));
  const record = {
    changes: steps.map(({ path, before, after }) => ({ path, before, after })),
    gaps: [],
    cancels: plan.settled,
  };
  const settled = new Set(plan.settled);
  const cancelled = history.changes.filter(
    ({ checkpoint, path, undoneBy }) => checkpoint.position >= from && !undoneBy && settled.has(path),
  );
  return {
    changes,
    total: shown.length,
    not_covered: [
      ...inUse.map((path) => gapOf(path, "in_use", true)),
      ...history
        .gapsOf(history.checkpoints.filter((checkpoint) => checkpoint.position >= from && isCall(checkpoint)))
        .filter(({ changed }) => changed),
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

/** `undefined` if some of it is no longer saved. */
function toReverse(history: History, reversal: Reversal): NetChange[] | undefined {
  if ("undoFrom" in reversal) {
    const needed = history.checkpoints.filter(
      (checkpoint) => checkpoint.position >= reversal.undoFrom && isCall(checkpoint),
    );
    return needed.every((checkpoint) => history.recordOf(checkpoint))
      ? history.standingFrom(reversal.undoFrom)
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
