import type { Db } from "@/db/connection";
import { untilAvailable } from "@/db/until-available";
import { gapOf } from "@/lib/checkpoints/coverage";
import type { Before, Scope } from "@/lib/checkpoints/record-jobs";
import type { Done } from "@/lib/checkpoints/threads";
import { KeyedLock } from "@/lib/common/keyed-lock";
import type { Gap } from "@/lib/protocol/changes";
import type { CallChanges } from "@/lib/protocol/messages";
import {
  addCheckpoint,
  type CheckpointKey,
  lastTreeOf,
  openCheckpoints,
  updateOpenCheckpoint,
} from "@/lib/store/checkpoints";
import type { Workspace } from "@/lib/tools/files/workspace";
import type { Checkpoint, Checkpoints } from "@/lib/tools/pipeline/checkpoint";
import { ALIVE_EVERY_MS, closeLeftOpen } from "./left-open";
import type { CheckpointStore } from "./store";

export interface RecorderParts {
  db: Db;
  store: CheckpointStore;
  rootId: string;
  workspace: Workspace;
  taskId(): string;
  leaseEnded: AbortSignal;
}

interface Opened {
  key: CheckpointKey;
  position: number;
  before: Before;
}

/** A time in which commands or MCP tools of the task run. Their changes can't be told apart, so they share one checkpoint. */
interface Span extends Opened {
  calls: number;
  /** What the last scan found, and when that scan began. */
  record?: string;
  scannedAt: number;
  ticker: NodeJS.Timeout;
}

/** Makes the checkpoints of one task, its subagents' calls included. */
export class Recorder implements Checkpoints {
  /** Scans and file tools take turns, so that no scan sees half a write. */
  private readonly turns = new KeyedLock();
  private span: Span | undefined;
  private leftOpen: Promise<CallChanges> | undefined;
  private wasJustSurveyed = false;

  constructor(private readonly parts: RecorderParts) {}

  async obstacle(path: string | undefined, signal: AbortSignal): Promise<Gap | undefined> {
    if (!path && this.span) return undefined;
    return this.turns.hold("", async () => {
      const previous = await this.retrying(() => this.previousTree(path));
      const { result } = await this.parts.store.threads.run(
        "survey",
        { ...this.scopeOf(path), previous },
        signal,
      );
      this.wasJustSurveyed = !path && !this.span;
      return result && gapOf(path ?? ".", result);
    });
  }

  async begin(path: string | undefined, signal: AbortSignal): Promise<Checkpoint> {
    await this.recover();
    const release = await this.turns.acquire("");
    try {
      signal.throwIfAborted();
      if (path) return this.ofFile(await this.open(path, signal), path, release);
      const checkpoint = this.span
        ? this.join(this.span)
        : this.ofWorkspace(await this.open(undefined, signal));
      release();
      return checkpoint;
    } catch (error) {
      release();
      throw error;
    }
  }

  recover(): Promise<CallChanges> {
    const { db, store, rootId, workspace } = this.parts;
    this.leftOpen ??= this.retrying(async () =>
      closeLeftOpen(db, store, await openCheckpoints(db, rootId), workspace),
    );
    return this.leftOpen;
  }

  private async open(path: string | undefined, signal: AbortSignal): Promise<Opened> {
    const { store, rootId, workspace, taskId } = this.parts;
    const { wasJustSurveyed } = this;
    this.wasJustSurveyed = false;
    const key = { root_id: rootId, id: crypto.randomUUID() };
    const began_at = new Date();
    let position = 0;
    const hold = async (tx: Db, before: Before): Promise<void> => {
      position = await addCheckpoint(tx, {
        ...key,
        task_id: taskId(),
        kind: path ? "file" : "workspace",
        refers_to: this.span?.position,
        workspace: workspace.root,
        path,
        ...(before.obstacle
          ? { is_open: false, record: before.record }
          : { is_open: true, tree: before.tree }),
        began_at,
        ended_at: new Date(),
      });
    };
    const save = async (): Promise<Done<"saveBefore">> =>
      store.threads.run(
        "saveBefore",
        { ...this.scopeOf(path), previous: await this.previousTree(path), wasJustSurveyed },
        signal,
      );
    const before = await this.retrying(() => store.save(save, hold));
    return { key, position, before };
  }

  private ofFile(opened: Opened, path: string, release: () => void): Checkpoint {
    const end = async (): Promise<CallChanges | undefined> => {
      try {
        if (opened.before.obstacle) return undefined;
        return await this.summary(await this.scan(opened, path, true), undefined, true);
      } finally {
        release();
      }
    };
    return { obstacle: opened.before.obstacle && gapOf(path, opened.before.obstacle), unsaved: [], end };
  }

  private ofWorkspace(opened: Opened): Checkpoint {
    const { obstacle } = opened.before;
    if (obstacle) return { obstacle: gapOf(".", obstacle), unsaved: [], end: async () => undefined };
    const stillAlive = (): void =>
      void updateOpenCheckpoint(this.parts.db, opened.key, { ended_at: new Date() }).catch(() => {});
    this.span = {
      ...opened,
      calls: 0,
      scannedAt: 0,
      ticker: setInterval(stillAlive, ALIVE_EVERY_MS).unref(),
    };
    return this.join(this.span);
  }

  private join(span: Span): Checkpoint {
    const since = span.record;
    span.calls++;
    const end = (): Promise<CallChanges> => {
      const endedAt = performance.now();
      span.calls--;
      return this.turns.hold("", async () => {
        // Calls that end together share a scan.
        if (span.scannedAt < endedAt) {
          const isLast = span.calls === 0;
          if (isLast) {
            clearInterval(span.ticker);
            this.span = undefined;
          }
          span.scannedAt = performance.now();
          span.record = await this.scan(span, undefined, isLast);
        }
        return this.summary(span.record, since, false);
      });
    };
    return { unsaved: span.before.obstacle ? [] : span.before.unsaved, end };
  }

  /** If this fails, the checkpoint stays open, and is closed before the next one begins. */
  private async scan(
    { key, before }: Opened,
    path: string | undefined,
    closes: boolean,
  ): Promise<string | undefined> {
    const { store, leaseEnded } = this.parts;
    if (before.obstacle) return undefined;
    this.wasJustSurveyed = false;
    const save = (): Promise<Done<"saveAfter">> =>
      store.threads.run("saveAfter", { ...this.scopeOf(path), tree: before.tree }, leaseEnded);
    const hold = (tx: Db, record: string | undefined): Promise<void> =>
      updateOpenCheckpoint(tx, key, {
        record,
        is_open: !closes,
        ended_at: new Date(),
        ...(path && { tree: null }),
      });
    try {
      return await this.retrying(() => store.save(save, hold));
    } catch (error) {
      if (!this.span) this.leftOpen = undefined;
      throw error;
    }
  }

  private async summary(
    record: string | undefined,
    since: string | undefined,
    withDiff: boolean,
  ): Promise<CallChanges> {
    const { store, workspace } = this.parts;
    const { result } = await store.threads.run("summarise", {
      root: workspace.root,
      record,
      since,
      withDiff,
    });
    if (!this.span) await store.keepWithinCap();
    return result;
  }

  private async previousTree(path: string | undefined): Promise<string | undefined> {
    return path ? undefined : lastTreeOf(this.parts.db, this.parts.workspace.root);
  }

  private scopeOf(path: string | undefined): Scope {
    const { workspace, store } = this.parts;
    return { root: workspace.root, hidden: workspace.hidden, path, capBytes: store.capBytes };
  }

  private retrying<T>(work: () => Promise<T>): Promise<T> {
    return untilAvailable(work, this.parts.leaseEnded);
  }
}
