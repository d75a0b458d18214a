import { posix } from "node:path";
import type { Gap } from "@/lib/protocol/changes";
import { LIMITS } from "@/lib/protocol/limits";
import { gapOf } from "./coverage";
import type { Objects } from "./objects";
import { type Change, type ChangeRecord, isSame } from "./path-states";
import { below } from "./paths";

/** One checkpoint, undo or redo of a chat. */
export interface Checkpoint {
  id: string;
  position: number;
  /** `file` is a file tool's call. `workspace` is a time in which commands or MCP tools ran. */
  kind: "file" | "workspace" | "undo" | "redo";
  task_id: string;
  /** The calls that ran while it was open. 0.2.0 stored none. */
  call_ids: string[];
  /** The position of the `workspace` that a `file` lies within, the first that an undo takes back, or a redo's undo. */
  refers_to: number | null;
  record: string | null;
  /** What other chats recorded in the same folders at the same time. */
  overlapping: { isCertain: boolean; workspace: string; record: string }[];
  /** Another chat's command ran at the same time, and hasn't said yet what it changed. */
  overlapsOpen: boolean;
  workspace: string;
}

/** The sum of a chat's changes to one path. */
export interface NetChange extends Change {
  /** Someone else may have made some of it. */
  isShared: boolean;
  /** If other changes came in between: the chat's own, oldest first. */
  runs?: Change[];
}

export interface OwnChange extends NetChange {
  checkpoint: Checkpoint;
  /** The calls that may have made it. */
  callIds: string[];
  /** An undo from this position or an earlier one takes it back. A person's edit goes only with the task that it mends. */
  since: number;
  undoneBy?: Checkpoint;
}

/** All that a chat's calls changed. An undo strikes changes out, and its redo lets them count again. */
export class History {
  readonly changes: OwnChange[] = [];
  private readonly records: Map<Checkpoint, ChangeRecord | undefined>;

  constructor(
    objects: Objects,
    readonly checkpoints: Checkpoint[],
  ) {
    this.records = new Map(checkpoints.map((checkpoint) => [checkpoint, objects.record(checkpoint.record)]));
    const scannedAt = new Map<number | null, Map<string, OwnChange | undefined>>();
    for (const [checkpoint, record] of this.records) {
      if (checkpoint.kind === "undo" && record && !this.isRedone(checkpoint))
        this.strikeOut(checkpoint, record);
      if (!isCall(checkpoint) || !record) continue;
      // What a file tool did while a command ran is in that command's scan too, and counts once.
      const around = scannedAt.get(checkpoint.refers_to);
      for (const change of record.changes) {
        const scanned = around?.get(change.path);
        if (!scanned) continue;
        const isAlone = isSame(scanned.before, change.before) && isSame(scanned.after, change.after);
        scanned.callIds = [...(isAlone ? [] : scanned.callIds), ...checkpoint.call_ids];
      }
      const unseen = record.changes.filter(({ path }) => !around?.has(path));
      const isMended = (other: Checkpoint): boolean => !isEdit(other) && other.task_id === checkpoint.task_id;
      const since = isEdit(checkpoint) ? (checkpoints.find(isMended)?.position ?? 0) : checkpoint.position;
      const own = withoutOthers(objects, checkpoint, unseen).map(
        (change): OwnChange => ({ ...change, checkpoint, callIds: checkpoint.call_ids, since }),
      );
      for (const change of own) this.changes.push(change);
      if (checkpoint.kind !== "workspace") continue;
      const byPath = new Map(own.map((change) => [change.path, change]));
      scannedAt.set(checkpoint.position, new Map(record.changes.map(({ path }) => [path, byPath.get(path)])));
    }
  }

  recordOf(checkpoint: Checkpoint): ChangeRecord | undefined {
    return this.records.get(checkpoint);
  }

  /** What the checkpoints left out, those paths first that changed all the same. */
  gapsOf(checkpoints: Checkpoint[]): Gap[] {
    const all = checkpoints.flatMap(
      (checkpoint) =>
        this.recordOf(checkpoint)?.gaps ?? [{ path: ".", why: "expired" as const, changed: undefined }],
    );
    const gaps = new Map<string, Gap>();
    for (const { path, why, changed } of [...all.filter((gap) => gap.changed), ...all])
      if (!gaps.has(path)) gaps.set(path, gapOf(path, why, changed));
    return [...gaps.values()].slice(0, LIMITS.listedGaps);
  }

  isRedone({ position }: Checkpoint): boolean {
    return this.checkpoints.some(({ kind, refers_to }) => kind === "redo" && refers_to === position);
  }

  /** What is left to undo from a position on, or of some calls alone. */
  standingFrom(position: number, calls?: string[]): NetChange[] {
    const standing = this.changes.filter((change) => !change.undoneBy && isAmong(change, position, calls));
    // Of calls that ran at the same time, a scan can't tell which one changed a file.
    const isOthers = ({ callIds }: OwnChange): boolean => callIds.some((id) => calls?.includes(id) === false);
    return netOf(standing.map((change) => (isOthers(change) ? { ...change, isShared: true } : change)));
  }

  private strikeOut(undo: Checkpoint, { cancels, calls }: ChangeRecord): void {
    const paths = new Set(cancels);
    for (const change of this.changes)
      if (isAmong(change, undo.refers_to ?? 0, calls) && paths.has(change.path)) change.undoneBy ??= undo;
  }
}

/** Whether an undo from a position on, or of some calls alone, is about a change. */
export function isAmong(
  { checkpoint, callIds, since }: OwnChange,
  position: number,
  calls?: string[],
): boolean {
  return calls
    ? checkpoint.position >= position && callIds.some((id) => calls.includes(id))
    : since >= position;
}

/** A person's edit is saved as a call that has the checkpoint's own id. */
export function isEdit({ id, call_ids }: Checkpoint): boolean {
  return call_ids.includes(id);
}

export function isCall({ kind }: Checkpoint): boolean {
  return kind === "file" || kind === "workspace";
}

export function netOf(changes: (Change & { isShared?: boolean })[]): NetChange[] {
  const net = new Map<string, { isShared: boolean; first: Change; last: Change; runs: Change[] }>();
  for (const { path, before, after, isShared = false } of changes) {
    const run = { path, before, after };
    const sum = net.get(path);
    if (!sum) {
      net.set(path, { isShared, first: run, last: run, runs: [run] });
      continue;
    }
    sum.isShared ||= isShared;
    if (isSame(sum.last.after, before)) sum.last.after = after;
    else {
      sum.last = run;
      sum.runs.push(run);
    }
  }
  return [...net].flatMap(([path, { isShared, first, last, runs }]) =>
    isSame(first.before, last.after)
      ? []
      : { path, before: first.before, after: last.after, isShared, ...(runs.length > 1 && { runs }) },
  );
}

/** A scan sees every chat's changes. Those that another chat knows for its own aren't this one's, and the rest may be anyone's. */
function withoutOthers(objects: Objects, checkpoint: Checkpoint, changes: Change[]): NetChange[] {
  const others = new Map<string, (Change & { isCertain: boolean })[]>();
  for (const { isCertain, workspace, record } of checkpoint.overlapping) {
    for (const change of objects.record(record)?.changes ?? []) {
      const path = posix.relative(checkpoint.workspace, below(workspace, change.path));
      others.set(path, [...(others.get(path) ?? []), { ...change, isCertain }]);
    }
  }
  const isUnsure = checkpoint.kind === "workspace" && checkpoint.overlapsOpen;

  return changes.flatMap((change) => {
    const theirs = others.get(change.path) ?? [];
    const certain = theirs.filter(({ isCertain }) => isCertain);
    const [first, last] = [certain[0], certain.at(-1)];
    if (first && last && isSame(first.before, change.before) && isSame(last.after, change.after)) return [];
    return { ...change, isShared: isUnsure || theirs.length > 0 || change.isLate === true };
  });
}
