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

  /** The hashes of files that someone else changed, and of which only an excerpt was read since. */
  readonly excerpted = new Map<string, string>();

  constructor(private readonly workspace: Workspace) {}

  forSession(seen: SeenFiles): SessionFiles {
    for (const path of seen.keys()) if (!this.history.has(path)) this.history.set(path, []);
    return new SessionFiles(this, this.workspace, seen);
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
    const { ino, size, ctimeMs } = await stat(join(this.workspace.root, path));
    const stamp = `${ino} ${size} ${ctimeMs}`;
    const known = this.hashed.get(path);
    if (known?.stamp === stamp) return known.hash;
    const isSettled = Date.now() - ctimeMs > SETTLED_MS;
    const content = await readBytes(this.workspace, path);
    const hash = content && (await hashOf(content.bytes));
    if (hash && isSettled) this.hashed.set(path, { stamp, hash });
    return hash;
  }
}

/** What one session has seen of files, for the length of one call. */
export class SessionFiles {
  private readonly fresh = new Map<string, string>();

  constructor(
    private readonly changes: OwnChanges,
    private readonly workspace: Workspace,
    private readonly seen: SeenFiles,
  ) {}

  /** An excerpt may well miss what someone else has changed, so it doesn't count as having seen the file. */
  async noteRead(real: string, bytes: Buffer, { isExcerpt }: { isExcerpt: boolean }): Promise<void> {
    if (isExcerpt && (await this.isStale(real, bytes, { excerptCounts: false })))
      this.changes.excerpted.set(real, await hashOf(bytes));
    else await this.noteWrite(real, bytes, bytes);
  }

  async noteWrite(real: string, before: Buffer | undefined, after: Buffer): Promise<void> {
    const path = relative(this.workspace.root, real);
    const hash = await hashOf(after);
    this.changes.record(path, before === after ? hash : before && (await hashOf(before)), hash);
    this.fresh.set(path, hash);
  }

  /** Whether someone else has changed a file since the session saw it. */
  async isStale(
    real: string,
    bytes: Buffer,
    { excerptCounts }: { excerptCounts: boolean },
  ): Promise<boolean> {
    const path = relative(this.workspace.root, real);
    const seen = this.seen.get(path);
    if (seen === undefined) return false;
    const known = [seen, this.changes.follow(path, seen), excerptCounts && this.changes.excerpted.get(real)];
    return !known.includes(await hashOf(bytes));
  }

  /** What to store with the call's output. */
  updates(): FileHashes | undefined {
    const followed = [...this.seen].map(([path, hash]) => [path, this.changes.follow(path, hash)] as const);
    const updates = [...followed.filter(([path, hash]) => hash !== this.seen.get(path)), ...this.fresh];
    return updates.length > 0 ? Object.fromEntries(updates) : undefined;
  }
}
