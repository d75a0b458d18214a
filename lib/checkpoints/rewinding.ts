import { applyChanges } from "./apply";
import { History, isCall, netOf } from "./history";
import type { Objects } from "./objects";
import { planReversal } from "./plan";
import type { Chat } from "./reviewing";

// The earlier states of a chat's files, for the search for the step that broke something.

export interface Step {
  position: number;
  taskId: string;
  /** Several, if they ran at the same time. */
  callIds: string[];
}

/** The checkpoints whose changes stand, oldest first. Those before one that has expired can't be gone back to. */
export function listSteps(objects: Objects, { checkpoints }: Chat): { steps: Step[]; hasExpired: boolean } {
  const history = new History(objects, checkpoints);
  const isSaved = (state: History["changes"][number]["before"]): boolean =>
    state?.type !== "file" || objects.has(state.hash);
  const lost = [
    ...checkpoints.filter((checkpoint) => isCall(checkpoint) && !history.recordOf(checkpoint)),
    ...history.changes.flatMap(({ checkpoint, before }) => (isSaved(before) ? [] : checkpoint)),
  ];
  const lastLost = lost.reduce((last, { position }) => Math.max(last, position), 0);
  const steps = new Map<number, Step>();
  for (const { checkpoint, callIds, undoneBy } of history.changes) {
    const { position, task_id: taskId } = checkpoint;
    if (undoneBy || position <= lastLost) continue;
    steps.set(position, {
      position,
      taskId,
      callIds: [...new Set([...(steps.get(position)?.callIds ?? []), ...callIds])],
    });
  }
  return { steps: [...steps.values()], hasExpired: lost.length > 0 };
}

/** Takes a throwaway copy of the workspace back to before a step, as a forced undo would. Returns the paths at which that took others' changes along. */
export function rewind(objects: Objects, { root, checkpoints, before }: Chat & { before: number }): string[] {
  const { changes: all } = new History(objects, checkpoints);
  const changes = netOf(all.filter(({ checkpoint, undoneBy }) => !undoneBy && checkpoint.position >= before));
  const { steps } = planReversal(objects, root, changes);
  const [skipped] = applyChanges(
    objects,
    root,
    steps.filter((step) => step.before?.type !== "unsaved"),
  );
  if (skipped) throw new Error(`${skipped} couldn't be put back.`);
  return steps.flatMap(({ path, conflict }) => (conflict ? path : []));
}
