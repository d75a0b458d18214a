import { stat } from "node:fs/promises";
import { join, relative } from "node:path";
import { sha256 } from "@/lib/common/sha256";
import type { SeenFiles } from "@/lib/engine/ports";
import type { FileHashes } from "@/lib/protocol/messages";
import { readBytes } from "./read";
import type { Workspace } from "./workspace";

/** Within a tick of the file system's clock, a file can change and keep its times. */
const SETTLED_MS = 50;

async function hashOf(bytes: Buffer): Promise<string> {
  return (await sha256(bytes)).toString("base64url").slice(0, 22);
}

/** The changes that the calls of one run, subagents' included, made to files that a session has seen. */
export class OwnChanges {
  /** For each watched path: the hashes that it went through since someone else last changed it. */
  private readonly history = new Map<string, string[]>();
  private readonly hashed = new Map<string, { stamp: string; hash: string }>();

  /** What each session's calls saw. Its Trace has that only once their outputs are stored, which the next call doesn't wait for. */
  private readonly recent = new WeakMap<SeenFiles, Map<string, string>>();

  constructor(readonly workspace: () => Workspace) {}

  forSession(seen: SeenFiles): SessionFiles {
    for (const path of seen.keys()) if (!this.history.has(path)) this.history.set(path, []);
    const recent = this.recent.get(seen) ?? new Map<string, string>();
    this.recent.set(seen, recent);
    return new SessionFiles(this, seen, recent);
  }

  record(path: string, before: string | undefined, after: string): void {
    const hashes = this.history.get(path) ?? [];
    if (hashes.at(-1) === after && before === after) return;
    this.history.set(path, [...(hashes.at(-1) === before ? hashes : before ? [before] : []), after]);
  }

  /** What a file that had this hash holds now, as far as own calls changed it. */
  follow(path: string, hash: string): string {
    const hashes = this.history.get(path) ?? [];
    return hashes.includes(hash) ? (hashes.at(-1) ?? hash) : hash;
  }

  /** For a call that doesn't say what it changes. The function that it returns records what did. */
  async watch(): Promise<() => Promise<void>> {
    const paths = [...this.history.keys()];
    const hashAll = (): Promise<(string | undefined)[]> =>
      Promise.all(paths.map((path) => this.hashNow(path).catch(() => undefined)));
    const before = await hashAll();
    return async () => {
      for (const [index, after] of (await hashAll()).entries()) {
        const path = paths[index];
        if (path && after && after !== before[index] && after !== this.history.get(path)?.at(-1))
          this.record(path, before[index], after);
      }
    };
  }

  private async hashNow(path: string): Promise<string | undefined> {
    const { ino, size, ctimeMs } = await stat(join(this.workspace().root, path));
    const stamp = `${ino} ${size} ${ctimeMs}`;
    const known = this.hashed.get(path);
    if (known?.stamp === stamp) return known.hash;
    const isSettled = Date.now() - ctimeMs > SETTLED_MS;
    const content = await readBytes(this.workspace(), path);
    const hash = content && (await hashOf(content.bytes));
    if (hash && isSettled) this.hashed.set(path, { stamp, hash });
    return hash;
  }
}

/** The lines of a file that a page showed whole, from 1. */
export interface Lines {
  first: number;
  last: number;
  total: number;
}

/** A stored sighting is a file's hash, and after a space `all` or the ranges of lines that the model knows, such as `1-20,40-60`. */
const ALL = "all";

function withLines(known: string, { first, last, total }: Lines): string {
  if (known === ALL) return ALL;
  const ranges = [...known.matchAll(/(\d+)-(\d+)/g)].map(([, from, to]) => ({
    from: Number(from),
    to: Number(to),
  }));
  const merged: typeof ranges = [];
  for (const range of [...ranges, { from: first, to: last }].sort((a, b) => a.from - b.from)) {
    const before = merged.at(-1);
    if (before && range.from <= before.to + 1) before.to = Math.max(before.to, range.to);
    else if (range.from <= range.to) merged.push(range);
  }
  const text = merged.map(({ from, to }) => `${from}-${to}`).join();
  return text === `1-${total}` ? ALL : text;
}

/** What one session has seen of files, for the length of one call. */
export class SessionFiles {
  private readonly fresh = new Map<string, string>();

  constructor(
    private readonly changes: OwnChanges,
    private readonly stored: SeenFiles,
    private readonly recent: Map<string, string>,
  ) {}

  /** Without `lines`, the model has seen all that there is to see, as of a picture. */
  async noteRead(real: string, bytes: Buffer, lines?: Lines): Promise<void> {
    const [path, hash] = [this.pathOf(real), await hashOf(bytes)];
    this.changes.record(path, hash, hash);
    this.note(path, hash, lines ? withLines(this.partKnown(path, hash), lines) : ALL);
  }

  async noteWrite(
    real: string,
    before: Buffer | undefined,
    after: Buffer,
    { isWhole }: { isWhole: boolean },
  ): Promise<void> {
    const [path, hash] = [this.pathOf(real), await hashOf(after)];
    const old = before && (await hashOf(before));
    this.changes.record(path, old, hash);
    this.note(path, hash, isWhole || (old && this.partKnown(path, old) === ALL) ? ALL : "");
  }

  /**
   * How the session knows a file's present bytes. What changed while a command ran counts as `part`:
   * the command may have done it, or the person.
   */
  async knowledgeOf(real: string, bytes: Buffer): Promise<"none" | "stale" | "part" | "whole"> {
    const [path, hash] = [this.pathOf(real), await hashOf(bytes)];
    const seen = this.sightingOf(path)?.hash;
    if (seen === undefined) return "none";
    if (this.partKnown(path, hash) === ALL) return "whole";
    return [seen, this.changes.follow(path, seen)].includes(hash) ? "part" : "stale";
  }

  /** What to store with the call's output. */
  updates(): FileHashes | undefined {
    const followed = [...this.stored.keys()].flatMap((path): [string, string][] => {
      const hash = this.sightingOf(path)?.hash ?? "";
      const now = this.changes.follow(path, hash);
      return now === hash || now === this.stored.get(path) ? [] : [[path, now]];
    });
    const updates = [...followed, ...this.fresh];
    return updates.length > 0 ? Object.fromEntries(updates) : undefined;
  }

  private note(path: string, hash: string, part: string): void {
    for (const map of [this.fresh, this.recent]) map.set(path, `${hash} ${part}`.trim());
  }

  private partKnown(path: string, hash: string): string {
    const sighting = this.sightingOf(path);
    return sighting?.hash === hash ? sighting.part : "";
  }

  private sightingOf(path: string): { hash: string; part: string } | undefined {
    const [hash, part = ""] = (this.recent.get(path) ?? this.stored.get(path))?.split(" ") ?? [];
    return hash ? { hash, part } : undefined;
  }

  private pathOf(real: string): string {
    return relative(this.changes.workspace().root, real);
  }
}
