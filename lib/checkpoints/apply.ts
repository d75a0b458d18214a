import {
  chmodSync,
  existsSync,
  lchownSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname } from "node:path";
import { flushFileSystemSync, flushSync, SYNCED_ONE_BY_ONE } from "@/lib/common/durable";
import { errorCode } from "@/lib/common/text";
import { LIMITS } from "@/lib/protocol/limits";
import { draftName, overwrite, writeDraft } from "./drafts";
import { folded, lookAt, lookalikesAmong, movableAt, statOf, WITHOUT_SAVING } from "./look";
import type { Objects } from "./objects";
import { type Change, type FileState, isSame, type Moved, type PathState } from "./path-states";
import { below, inFolderSync, onDisk, parentOf } from "./paths";

const ANY_SIZE = { ...WITHOUT_SAVING, maxBytes: LIMITS.checkpointBytes - 1 };

/**
 * Takes each path from `before` to `after`. It can be run again after a crash at any point.
 * A path that is in neither state was changed by someone else, so it is left alone and returned.
 */
export function applyChanges(objects: Pick<Objects, "read">, root: string, changes: Change[]): string[] {
  makeFolder(root);
  const changed = new Set(changes.map(({ path }) => path));
  const parents = [...new Set(changes.map(({ path }) => parentOf(path)))].filter(
    (path) => path && !changed.has(path),
  );
  // A read-only folder is opened for the time, as a change that leaves it as it is.
  const locked = [...lookAt(root, parents, WITHOUT_SAVING)].flatMap(([path, now]) =>
    now?.type === "folder" && !(now.mode & 0o200) && !changed.has(path)
      ? { path, before: now, after: now }
      : [],
  );
  return new Application(objects, root, [...changes, ...locked]).run();
}

/** With the folders above it, and not through a link. */
function makeFolder(path: string): void {
  if (existsSync(path)) return;
  makeFolder(dirname(path));
  inFolderSync(dirname(path), (pinned) => mkdirSync(below(pinned, basename(path))));
}

class Application {
  private readonly outermostFirst: Change[];
  private readonly lookalikes: Set<string>;
  private readonly skipped = new Set<string>();
  /** Many files share one flush of their file system. */
  private readonly flushesEach: boolean;

  constructor(
    private readonly objects: Pick<Objects, "read">,
    private readonly root: string,
    changes: Change[],
  ) {
    this.outermostFirst = changes.toSorted((a, b) => a.path.length - b.path.length);
    this.lookalikes = lookalikesAmong(changes.map(({ path }) => path));
    this.flushesEach = changes.length <= SYNCED_ONE_BY_ONE;
  }

  run(): string[] {
    const { outermostFirst, root } = this;
    const innermostFirst = outermostFirst.toReversed();
    // A folder stays writable until all in it is done.
    for (const { path } of outermostFirst.filter(({ before }) => before?.type === "folder")) {
      const now = this.current(path);
      if (now?.type === "folder") this.setMode(path, now.mode | 0o700);
    }
    for (const { path } of outermostFirst) this.removeDraft(path);

    try {
      for (const change of innermostFirst.filter(mustGoFirst)) this.remove(change);
      const drafted = outermostFirst.filter((change) => this.prepare(change));
      // A name must never lead to bytes that a power cut can still take.
      if (!this.flushesEach) flushFileSystemSync(root);
      for (const change of drafted) this.replace(change);
    } finally {
      for (const { path } of outermostFirst) this.removeDraft(path);
      for (const { path, before } of outermostFirst) if (before?.type === "moved") this.unpark(before, path);
    }

    for (const { path, before, after } of innermostFirst) {
      const wanted = after?.type === "folder" ? after : before;
      if (wanted?.type === "folder" && this.isFolder(path)) this.setMode(path, wanted.mode);
    }
    const parents = new Set(outermostFirst.map(({ path }) => parentOf(path)));
    if (!this.flushesEach) flushFileSystemSync(root);
    else
      for (const folder of parents) if (this.isFolder(folder)) inFolderSync(below(root, folder), flushName);
    return [...this.skipped];
  }

  private remove({ path, before, after }: Change): void {
    if (before?.type === "moved") {
      // What moves waits at the top while folders go and come, so moves need no order among themselves.
      if (movableAt(this.root, path, this.lookalikes)?.id === before.id)
        this.at(path, (pinned) => this.atParking(before, (parked) => rename(pinned, parked)));
      return;
    }
    const now = this.current(path);
    if (!now || this.isDone(path, now, after)) return;
    if (!matches(now, before)) this.skipped.add(path);
    else if (now.type !== "folder") this.at(path, (pinned) => rmSync(onDisk(pinned)));
    else this.at(path, (pinned) => removeIfEmpty(pinned) || this.skipped.add(path));
  }

  /** Puts a folder in its place, or a file beside it as a draft. Returns whether there is a draft to rename. */
  private prepare(change: Change): boolean {
    const { path, before, after } = change;
    if (!after || after.type === "unsaved" || this.skipped.has(path)) return false;
    const now = this.current(path);
    const isExpected = matches(now, mustGoFirst(change) ? null : before);
    if (after.type === "file" && this.overwriteIfLinked(path, now, after, isExpected)) return false;
    if (this.isDone(path, now, after)) return false;
    if (!isExpected || !this.isFolder(parentOf(path))) this.skipped.add(path);
    else if (after.type === "moved") this.unpark(after, path);
    else if (after.type === "folder") this.at(path, createFolder);
    else {
      const read = (hash: string): Buffer => this.objects.read(hash);
      this.at(path, (_, folder) =>
        writeDraft(below(folder, draftName("restoring", path)), after, read, { flushes: this.flushesEach }),
      );
      return true;
    }
    return false;
  }

  /** Writing the drafts takes time, in which a person may have saved the file again. */
  private replace(change: Change): void {
    const { path, before } = change;
    if (!matches(this.current(path), mustGoFirst(change) ? null : before)) this.skipped.add(path);
    else this.at(path, (pinned, folder) => rename(below(folder, draftName("restoring", path)), pinned));
  }

  /**
   * A write into a file with several names changed them all, so only a write into that same file takes it back.
   * A mark beside it tells a run after a crash that its half-written bytes are the undo's own.
   */
  private overwriteIfLinked(path: string, now: PathState, wanted: FileState, isExpected: boolean): boolean {
    if (now?.type !== "file" || !now.linked || now.linked.inode !== wanted.linked?.inode) return false;
    this.at(path, (_, folder) => {
      const mark = below(folder, draftName("overwriting", path));
      const wasBegun = statOf(mark) !== undefined;
      if (!isExpected && !wasBegun) return isSame(now, wanted) || this.skipped.add(path);
      const bytes = this.objects.read(wanted.hash);
      if (!wasBegun) writeFileSync(onDisk(mark), "", { flag: "wx", flush: true });
      overwrite(below(this.root, path), bytes, wanted);
      return rmSync(onDisk(mark));
    });
    return true;
  }

  /** Brings what waits at the top to a path, unless something else is there. */
  private unpark(moved: Moved, path: string): void {
    this.atParking(moved, (parked) => {
      if (!statOf(parked) || statOf(below(this.root, path))) return;
      makeFolder(below(this.root, parentOf(path)));
      this.at(path, (pinned) => rename(parked, pinned));
    });
  }

  private isDone(path: string, now: PathState, wanted: PathState): boolean {
    return wanted?.type === "moved"
      ? movableAt(this.root, path, this.lookalikes)?.id === wanted.id
      : matches(now, wanted);
  }

  private removeDraft(path: string): void {
    if (
      statOf(below(this.root, below(parentOf(path), draftName("restoring", path)))) &&
      this.isFolder(parentOf(path))
    )
      this.at(path, (_, folder) =>
        rmSync(onDisk(below(folder, draftName("restoring", path))), { force: true }),
      );
  }

  private current(path: string): PathState {
    return lookAt(this.root, [path], ANY_SIZE, this.lookalikes).get(path) ?? null;
  }

  private isFolder(path: string): boolean {
    return !path || this.current(path)?.type === "folder";
  }

  private setMode(folder: string, mode: number): void {
    inFolderSync(below(this.root, folder), (pinned) => chmodSync(onDisk(pinned), mode));
  }

  private at(path: string, work: (pinned: string, folder: string) => unknown): void {
    inFolderSync(below(this.root, parentOf(path)), (folder) => work(below(folder, basename(path)), folder));
  }

  private atParking({ id }: Moved, work: (parked: string) => void): void {
    this.at(draftName("moving", id), work);
  }
}

/** A file or a link replaces another in one step. A folder can't, and nor can what is moved. */
function mustGoFirst({ before, after }: Change): boolean {
  if (!before || !after) return before !== null;
  return (
    [before.type, after.type].includes("moved") || (before.type === "folder") !== (after.type === "folder")
  );
}

/** Folders get their modes last, so until then any folder is as good as another. */
function matches(now: PathState, wanted: PathState): boolean {
  return now?.type === "folder" ? wanted?.type === "folder" : isSame(now, wanted);
}

function rename(from: string, to: string): void {
  renameSync(onDisk(from), onDisk(to));
}

function flushName(folder: string): void {
  flushSync(onDisk(folder));
}

/** Where names ignore case, the folder may still be there under its other spelling, because it holds more than the chat's files. */
function createFolder(path: string, parent: string): void {
  const twin =
    statOf(path) && readdirSync(onDisk(parent)).find((name) => folded(name) === folded(basename(path)));
  if (twin) rename(below(parent, twin), path);
  else mkdirSync(onDisk(path), 0o700);
  // What root makes in a person's folder must be theirs to change.
  const { uid, gid } = statSync(onDisk(parent));
  if (!twin && process.getuid?.() === 0 && uid !== 0) lchownSync(onDisk(path), uid, gid);
}

function removeIfEmpty(folder: string): boolean {
  try {
    rmdirSync(onDisk(folder));
    return true;
  } catch (error) {
    if (errorCode(error) === "ENOTEMPTY") return false;
    throw error;
  }
}
