import type { FileDiff, Review, ReviewedChange } from "@/lib/protocol/changes";
import { LIMITS } from "@/lib/protocol/limits";
import type { TaskTotal } from "@/lib/protocol/messages";
import { describer, listed, unifiedDiff, versionOf } from "./describe";
import { type Checkpoint, History, isCall, type NetChange, netOf } from "./history";
import { mergeStates } from "./merge";
import type { Objects } from "./objects";
import type { Change, PathState } from "./path-states";
import { narrowed, planReversal } from "./plan";
import { findRenames } from "./renames";

// The work of looking at a chat's changes.

export interface Chat {
  root: string;
  checkpoints: Checkpoint[];
}

/** One task's part of a chat, some calls' part, or without either the whole. */
type Part = Chat & { taskId?: string; calls?: string[] };

function isIn({ taskId, calls }: Part, task_id: string, callIds: string[]): boolean {
  return calls ? callIds.some((id) => calls.includes(id)) : !taskId || task_id === taskId;
}

/**
 * A part's changes that stand, and those of a file that were all undone. Without a part, all that stand.
 * What others did in between is left out.
 */
function changesOf(objects: Objects, history: History, part: Part): NetChange[] {
  const own = history.changes.filter(({ checkpoint, callIds }) => isIn(part, checkpoint.task_id, callIds));
  const standing = new Set(own.flatMap(({ path, undoneBy }) => (undoneBy ? [] : path)));
  const all =
    part.taskId || part.calls
      ? netOf(own.filter(({ path, undoneBy }) => !undoneBy || !standing.has(path)))
      : history.standingFrom(0);
  return all.map((change) => {
    const after = change.runs?.reduce<PathState | undefined>(
      (ours, run) =>
        ours === undefined ? ours : mergeStates(objects, { base: run.before, ours, theirs: run.after }),
      change.before,
    );
    return after ? { ...change, after } : change;
  });
}

export function review(objects: Objects, part: Part & { skipsConflicts?: boolean }): Review {
  const { root, checkpoints, calls } = part;
  const history = new History(objects, checkpoints);
  const own = checkpoints.filter(
    (checkpoint) => isCall(checkpoint) && isIn(part, checkpoint.task_id, checkpoint.call_ids),
  );
  const all = listed(changesOf(objects, history, part));
  const shown = all.slice(0, LIMITS.listedChanges);
  const standing = narrowed(
    history.standingFrom(calls ? 0 : (own[0]?.position ?? 0), calls),
    shown.map(({ path }) => path),
  );
  const conflicts = new Set(
    planReversal(objects, root, part.skipsConflicts ? [] : standing).steps.flatMap(({ path, conflict }) =>
      conflict ? path : [],
    ),
  );
  const undos = new Map(
    history.changes.flatMap(({ checkpoint, callIds, path, undoneBy }) =>
      undoneBy && isIn(part, checkpoint.task_id, callIds) ? [[path, undoneBy]] : [],
    ),
  );
  const standsInPart = new Set(
    history.changes.flatMap(({ checkpoint, callIds, path, undoneBy }) =>
      !undoneBy && isIn(part, checkpoint.task_id, callIds) ? path : [],
    ),
  );
  const firstTasks = new Map(
    history.changes
      .toReversed()
      .flatMap(({ path, checkpoint, undoneBy }) => (undoneBy ? [] : [[path, checkpoint.task_id]])),
  );
  const describe = describer(objects);
  const renames = findRenames(objects, shown);
  const renameOf = (change: Change): Partial<ReviewedChange> => {
    const source = renames.get(change.path);
    if (!source) return {};
    const { lines_added, lines_removed } = describe({ ...change, before: source.before });
    return { renamed_from: source.path, since_rename: { lines_added, lines_removed } };
  };
  return {
    changes: shown.map((change) => {
      const undone = !standsInPart.has(change.path);
      return {
        ...describe(change),
        version: versionOf(change),
        first_task_id: firstTasks.get(change.path),
        ...renameOf(change),
        undo_id: undos.get(change.path)?.id,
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

export function total(objects: Objects, part: Chat & { taskId: string }): TaskTotal {
  const { checkpoints, taskId } = part;
  const history = new History(objects, checkpoints);
  const all = listed(changesOf(objects, history, part));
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

/** `from` is the path that the file was renamed from. */
export type FileInPart = Part & { path: string; from?: string };

/** A URL can't carry a name that isn't UTF-8, so such a name is found by how it shows. */
export function changeAt(objects: Objects, { path, from, ...part }: FileInPart): Change | undefined {
  const all = changesOf(objects, new History(objects, part.checkpoints), part);
  const [change, source] = [path, from].map((wanted) =>
    all.find((other) => other.path.toWellFormed() === wanted),
  );
  return change && source ? { ...change, before: source.before } : change;
}

export function diff(objects: Objects, file: FileInPart & { whole?: boolean }): FileDiff | undefined {
  const change = changeAt(objects, file);
  return change && unifiedDiff(objects, change, file);
}

/** A changed file's saved bytes, unless it is too large to show. */
export function contents(
  objects: Objects,
  file: FileInPart & { side: "before" | "after" },
): Uint8Array | undefined {
  const state = changeAt(objects, file)?.[file.side];
  const isShown =
    state?.type === "file" && state.size <= LIMITS.reviewedPictureBytes && objects.has(state.hash);
  return isShown ? objects.read(state.hash) : undefined;
}
