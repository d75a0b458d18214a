import { gapOf } from "@/lib/checkpoints/coverage";
import { KeyedLock } from "@/lib/common/keyed-lock";
import type { Gap } from "@/lib/protocol/changes";
import type { CallChanges } from "@/lib/protocol/messages";
import type { Checkpoints, OpenCheckpoint } from "@/lib/tools/pipeline/checkpoint";
import { ALIVE_EVERY_MS, type Ledger, type Opened } from "./ledger";

/** A time in which commands or MCP tools run. Whenever a call begins or ends in it, one checkpoint closes and the next opens. */
interface Span {
  /** The ids of the calls that are running. */
  calls: Set<string>;
  current: Opened;
  /** Of the checkpoints that it has closed. */
  records: string[];
  /** Of the file tools that ran in it. Its scans find their changes too. */
  fileRecords: string[];
  /** When the scan began that opened `current`. */
  scannedAt: number;
  ticker: NodeJS.Timeout;
}

/** Decides when the calls of one task, its subagents' included, get a scan. */
export class Recorder implements Checkpoints {
  /** Scans and file tools take turns, so that no scan sees half a write. */
  private readonly turns = new KeyedLock();
  private span: Span | undefined;
  private leftOpen: Promise<CallChanges> | undefined;

  constructor(private readonly ledger: Ledger) {}

  obstacle(path: string | undefined, signal: AbortSignal): Promise<Gap | undefined> {
    return this.turns.hold("", () => this.ledger.survey(path, signal));
  }

  async begin(
    path: string | undefined,
    signal: AbortSignal,
    { callId, isUnasked }: { callId: string; isUnasked: boolean },
  ): Promise<OpenCheckpoint> {
    const askedAt = performance.now();
    if (isUnasked) await this.ledger.markUnasked();
    await this.recover();
    if (!path) return this.turns.hold("", () => this.beginScanned(callId, askedAt, signal));
    const release = await this.turns.acquire("");
    try {
      const subject = { path, within: this.span?.current.position, callIds: [callId] };
      const opened = await this.ledger.open(subject, signal);
      const end = (): Promise<CallChanges> => this.endFile(opened).finally(release);
      return { obstacle: opened.before.obstacle && gapOf(path, opened.before.obstacle), unsaved: [], end };
    } catch (error) {
      release();
      throw error;
    }
  }

  recover(): Promise<CallChanges> {
    this.leftOpen ??= this.ledger.recover().catch((error: unknown) => {
      this.leftOpen = undefined;
      throw error;
    });
    return this.leftOpen;
  }

  private async endFile(opened: Opened): Promise<CallChanges> {
    const { record } = await this.close(opened);
    if (record) this.span?.fileRecords.push(record);
    if (this.span) await this.advance(this.span);
    return this.ledger.summarise(record ? [record] : [], { withDiff: true });
  }

  private async beginScanned(callId: string, askedAt: number, signal: AbortSignal): Promise<OpenCheckpoint> {
    signal.throwIfAborted();
    // Calls that begin or end together share a scan.
    if (this.span && this.span.scannedAt < askedAt) await this.advance(this.span, { goesOn: true });
    this.span?.current.callIds.push(callId);
    const span = this.span ?? (await this.openSpan(callId, signal));
    const [first, firstFile] = [span.records.length, span.fileRecords.length];
    span.calls.add(callId);
    const end = (): Promise<CallChanges> => {
      const endedAt = performance.now();
      span.calls.delete(callId);
      return this.turns.hold("", async () => {
        if (span === this.span && (span.scannedAt < endedAt || span.calls.size === 0))
          await this.advance(span);
        return this.ledger.summarise(span.records.slice(first), {
          withDiff: false,
          except: span.fileRecords.slice(firstFile),
        });
      });
    };
    const { before } = span.current;
    return before.obstacle
      ? { obstacle: gapOf(".", before.obstacle), unsaved: [], end }
      : { unsaved: before.unsaved, end };
  }

  private async openSpan(callId: string, signal: AbortSignal): Promise<Span> {
    const scannedAt = performance.now();
    const current = await this.ledger.open({ callIds: [callId] }, signal);
    const ticker = setInterval(() => this.ledger.noteAlive(span.current), ALIVE_EVERY_MS).unref();
    const span: Span = { calls: new Set(), current, records: [], fileRecords: [], scannedAt, ticker };
    this.span = span;
    return span;
  }

  /** Closes the span's checkpoint. While calls go on, the same scan opens the next, so that no change falls in between. */
  private async advance(span: Span, { goesOn = span.calls.size > 0 } = {}): Promise<void> {
    const scannedAt = performance.now();
    let next: Opened | undefined;
    try {
      const closed = await this.close(span.current, goesOn ? [...span.calls] : undefined);
      if (closed.record) span.records.push(closed.record);
      next = closed.next ?? (goesOn ? span.current : undefined);
    } catch (error) {
      next = span.calls.size > 0 ? span.current : undefined;
      throw error;
    } finally {
      if (!next) {
        clearInterval(span.ticker);
        this.span = undefined;
      }
    }
    if (next) Object.assign(span, { current: next, scannedAt });
  }

  /** If this fails, the checkpoint stays open, and is closed by the next scan or before the next one opens. */
  private close(opened: Opened, goingOn?: string[]): ReturnType<Ledger["close"]> {
    return this.ledger.close(opened, goingOn).catch((error: unknown) => {
      if (!this.span?.calls.size) this.leftOpen = undefined;
      throw error;
    });
  }
}
