import type { Db } from "@/db/connection";
import { untilAvailable } from "@/db/until-available";
import { gapOf } from "@/lib/checkpoints/coverage";
import type { Before, Scope } from "@/lib/checkpoints/recording";
import type { Gap } from "@/lib/protocol/changes";
import type { CallChanges } from "@/lib/protocol/messages";
import {
  addCheckpoint,
  type CheckpointRow,
  checkpointsOf,
  closeCheckpoint,
  deleteOpenCheckpoint,
  lastTreeOf,
  markOpenUnasked,
  noteAlive,
  openCheckpoints,
} from "@/lib/store/checkpoints";
import type { Workspace } from "@/lib/tools/files/workspace";
import type { CheckpointStore } from "./store";

/** How often an open checkpoint notes that its server is alive. */
export const ALIVE_EVERY_MS = 1000;

export interface LedgerParts {
  db: Db;
  store: CheckpointStore;
  rootId: string;
  /** A chat works in its project until its copy is made. */
  workspace(): Workspace;
  taskId: string;
  /** Ends the wait for a database that is away. */
  givenUp: AbortSignal;
}

interface Subject {
  /** The one file that it is about. */
  path?: string;
  /** The position of the checkpoint of the workspace that is open meanwhile. */
  within?: number;
  /** The calls that have run in it so far. */
  callIds: string[];
}

export interface Opened extends Subject {
  id: string;
  position: number;
  before: Before;
  beganAt: number;
}

/** Opens and closes one chat's checkpoints: each step is a routine in a thread, and then a row that holds its objects. */
export class Ledger {
  private wasJustSurveyed = false;
  private hasUnaskedCalls = false;
  /** How much of the store the task may take, as of its last survey or checkpoint. */
  private room: number | undefined;

  constructor(private readonly parts: LedgerParts) {}

  /** From now on the task's checkpoints may hold the only copy of what went unasked. */
  async markUnasked(): Promise<void> {
    const { db, rootId } = this.parts;
    if (!this.hasUnaskedCalls) await this.retrying(() => markOpenUnasked(db, rootId));
    this.hasUnaskedCalls = true;
  }

  async survey(path: string | undefined, signal: AbortSignal): Promise<Gap | undefined> {
    await this.findRoom();
    const previous = await this.retrying(() => this.previousTree(path));
    const { result } = await this.parts.store.threads.run(
      "survey",
      { ...this.scopeOf(path), previous },
      signal,
    );
    this.wasJustSurveyed = !path;
    return result && gapOf(path ?? ".", result);
  }

  async open(subject: Subject, signal: AbortSignal): Promise<Opened> {
    const { store } = this.parts;
    if (!this.wasJustSurveyed) await this.findRoom();
    const scope = { ...this.scopeOf(subject.path), wasJustSurveyed: this.wasJustSurveyed };
    this.wasJustSurveyed = false;
    const beganAt = new Date();
    return this.retrying(() =>
      store.save(
        async () =>
          store.threads.run(
            "saveBefore",
            { ...scope, previous: await this.previousTree(subject.path) },
            signal,
          ),
        (tx, before) => this.add(tx, subject, before, beganAt),
      ),
    );
  }

  /** With `goingOn`, what it finds is also the start of a `next` checkpoint for those calls. */
  async close(opened: Opened, goingOn?: string[]): Promise<{ record?: string; next?: Opened }> {
    const { store, rootId, givenUp } = this.parts;
    const { id, path, before, callIds } = opened;
    this.wasJustSurveyed = false;
    if (before.obstacle) return { record: before.record };
    const scope = { ...this.scopeOf(path), tree: before.tree, beganAt: opened.beganAt, reopens: !!goingOn };
    const beganAt = new Date();
    return this.retrying(() =>
      store.save(
        () => store.threads.run("saveAfter", scope, givenUp),
        async (tx, { record, next }) => {
          const wasOpen = await closeCheckpoint(tx, { root_id: rootId, id, call_ids: callIds }, record);
          const subject = { callIds: goingOn ?? [] };
          return { record, next: wasOpen && next ? await this.add(tx, subject, next, beganAt) : undefined };
        },
      ),
    );
  }

  noteAlive({ id, callIds }: Opened): void {
    noteAlive(this.parts.db, { root_id: this.parts.rootId, id }, callIds).catch(() => {});
  }

  /** Closes the checkpoints that a crash left open, and returns what their calls changed. */
  async recover(): Promise<CallChanges> {
    const rows = await this.retrying(() => openCheckpoints(this.parts.db, this.parts.rootId));
    if (rows.length === 0) return { changes: [] };
    const records = await this.closeLeftOpen(rows);
    return this.summarise(records.slice(0, 1), { withDiff: rows[0]?.kind === "file" });
  }

  async closeLeftOpen(rows: CheckpointRow[]): Promise<string[]> {
    const { db, store } = this.parts;
    const records: string[] = [];
    for (const row of rows) {
      const { tree, path, ended_at } = row;
      // Only an undo that was given up has no tree. What it did shows when it is tried again.
      if (!tree) await deleteOpenCheckpoint(db, row);
      else {
        const scope = {
          ...this.scopeOf(path ?? undefined),
          tree,
          beganAt: row.began_at.getTime(),
          diedAt: ended_at.getTime() + 3 * ALIVE_EVERY_MS,
        };
        const hold = async (tx: Db, { record }: { record?: string }): Promise<void> => {
          if ((await closeCheckpoint(tx, row, record)) && record) records.push(record);
        };
        await this.retrying(() => store.save(() => store.threads.run("saveAfter", scope), hold));
      }
    }
    return records;
  }

  /** What goes with a call's output. */
  async summarise(
    records: string[],
    options: { withDiff: boolean; except?: string[] },
  ): Promise<CallChanges> {
    const { db, store, rootId, workspace, taskId } = this.parts;
    const { root } = workspace();
    const { result } = await store.threads.run("summarise", { root, records, ...options });
    if (result.changes.length > 0 || result.not_undoable) {
      const checkpoints = await checkpointsOf(db, rootId, taskId);
      result.task_changes = (await store.threads.run("total", { root, checkpoints, taskId })).result;
    }
    await store.keepWithinCap(rootId);
    return result;
  }

  private async add(
    tx: Db,
    { path, within, callIds }: Subject,
    before: Before,
    began_at: Date,
  ): Promise<Opened> {
    const { rootId, workspace, taskId } = this.parts;
    const id = crypto.randomUUID();
    const position = await addCheckpoint(tx, {
      root_id: rootId,
      id,
      task_id: taskId,
      call_ids: callIds,
      kind: path ? "file" : "workspace",
      refers_to: within,
      workspace: workspace().root,
      path,
      was_unasked: this.hasUnaskedCalls,
      ...(before.obstacle ? { is_open: false, record: before.record } : { is_open: true, tree: before.tree }),
      began_at,
      ended_at: new Date(),
    });
    return { id, position, path, callIds, before, beganAt: began_at.getTime() };
  }

  private async previousTree(path: string | undefined): Promise<string | undefined> {
    return path ? undefined : lastTreeOf(this.parts.db, this.parts.workspace().root);
  }

  private scopeOf(path: string | undefined): Scope {
    const { root, hidden } = this.parts.workspace();
    return { root, hidden, path, capBytes: this.room ?? this.parts.store.capBytes };
  }

  private async findRoom(): Promise<void> {
    this.room = await this.retrying(() => this.parts.store.roomFor(this.parts.rootId));
  }

  private retrying<T>(work: () => Promise<T>): Promise<T> {
    return untilAvailable(work, this.parts.givenUp);
  }
}
