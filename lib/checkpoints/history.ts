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
  /** Someone else changed it in between, or at the same time. */
  isShared: boolean;
}

interface OwnChange extends NetChange {
  checkpoint: Checkpoint;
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
    const pathsAt = new Map<number | null, Set<string>>();
    for (const [checkpoint, record] of this.records) {
      if (checkpoint.kind === "undo" && !this.isRedone(checkpoint))
        this.strikeOut(checkpoint, new Set(record?.cancels));
      if (!isCall(checkpoint) || !record) continue;
      if (checkpoint.kind === "workspace")
        pathsAt.set(checkpoint.position, new Set(record.changes.map(({ path }) => path)));
      const own = record.changes.filter(({ path }) => !pathsAt.get(checkpoint.refers_to)?.has(path));
      for (const change of withoutOthers(objects, checkpoint, own))
        this.changes.push({ ...change, checkpoint });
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

  /** What is left to undo from a position on. */
  standingFrom(position: number): NetChange[] {
    return netOf(
      this.changes.filter(({ checkpoint, undoneBy }) => checkpoint.position >= position && !undoneBy),
    );
  }

  private strikeOut(undo: Checkpoint, paths: Set<string>): void {
    for (const change of this.changes)
      if (change.checkpoint.position >= (undo.refers_to ?? 0) && paths.has(change.path))
        change.undoneBy ??= undo;
  }
}

export function isCall({ kind }: Checkpoint): boolean {
  return kind === "file" || kind === "workspace";
}

export function netOf(changes: (Change & { isShared?: boolean })[]): NetChange[] {
  const net = new Map<string, NetChange>();
  for (const { path, before, after, isShared = false } of changes) {
    const earlier = net.get(path) ?? { before, after: before, isShared };
    net.set(path, {
      path,
      before: earlier.before,
      after,
      isShared: isShared || earlier.isShared || !isSame(earlier.after, before),
    });
  }
  return [...net.values()].filter(({ before, after }) => !isSame(before, after));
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
