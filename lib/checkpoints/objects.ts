import { createHash, randomUUID } from "node:crypto";
import {
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { flushFileSystemSync, flushSync, makePrivateFolder, SYNCED_ONE_BY_ONE } from "@/lib/common/durable";
import type { ChangeRecord, Tree } from "./path-states";

export const DRAFTS = "drafts";

export function hashOf(bytes: Buffer): string {
  return createHash("sha256").update(bytes).digest("hex");
}

/** Parsing a large tree takes as long as scanning it, and the next scan is likely to want the same. */
let lastTree: { hash: string; tree: Tree } | undefined;
const LARGE_TREE = 100;

/** Contents, trees and records, each in a file named by its SHA-256. An object that has its name is whole and on the disk. */
export class Objects {
  addedBytes = 0;
  private readonly drafts = new Map<string, string>();
  private readonly remembered = new Map<string, Buffer>();

  constructor(readonly folder: string) {}

  pathOf(hash: string): string {
    return join(this.folder, hash.slice(0, 2), hash.slice(2));
  }

  has(hash: string): boolean {
    return this.remembered.has(hash) || this.isStored(hash);
  }

  isStored(hash: string): boolean {
    return this.drafts.has(hash) || existsSync(this.pathOf(hash));
  }

  /** Keeps contents in memory, for a plan that may never be carried out. A record that names them stores them. */
  remember(bytes: Buffer): string {
    const hash = hashOf(bytes);
    this.remembered.set(hash, bytes);
    return hash;
  }

  /** Takes an object over from another store as a hard link, which costs no room. Returns whether that made one. */
  linkFrom(other: Objects, hash: string): boolean {
    try {
      if (!existsSync(other.pathOf(hash))) return false;
      mkdirSync(dirname(this.pathOf(hash)), { recursive: true, mode: 0o700 });
      linkSync(other.pathOf(hash), this.pathOf(hash));
      return true;
    } catch {
      return false;
    }
  }

  /** Returns the object's hash. Only `commit` stores it for good. */
  put(bytes: Buffer): string {
    const hash = hashOf(bytes);
    if (this.isStored(hash)) return hash;
    const draft = join(this.folder, DRAFTS, randomUUID());
    if (this.drafts.size === 0) makePrivateFolder(dirname(draft));
    try {
      writeFileSync(draft, bytes, { mode: 0o600 });
    } catch (error) {
      rmSync(draft, { force: true });
      throw error;
    }
    this.drafts.set(hash, draft);
    this.addedBytes += bytes.length;
    return hash;
  }

  read(hash: string): Buffer {
    const bytes = this.remembered.get(hash) ?? readFileSync(this.drafts.get(hash) ?? this.pathOf(hash));
    if (hashOf(bytes) !== hash) throw new Error(`The saved file ${this.pathOf(hash)} is damaged.`);
    return bytes;
  }

  putTree(tree: Tree): string {
    const hash = this.put(Buffer.from(JSON.stringify([...tree])));
    if (tree.size > LARGE_TREE) lastTree = { hash, tree };
    return hash;
  }

  /** `undefined` if it is gone, as after a restore onto another machine. */
  tree(hash: string | null | undefined): Tree | undefined {
    if (!hash || !this.has(hash)) return undefined;
    if (lastTree?.hash === hash) return lastTree.tree;
    const tree: Tree = new Map(JSON.parse(this.read(hash).toString()));
    if (tree.size > LARGE_TREE) lastTree = { hash, tree };
    return tree;
  }

  putRecord(record: ChangeRecord): string {
    for (const state of record.changes.flatMap(({ before, after }) => [before, after])) {
      const bytes = state?.type === "file" && this.remembered.get(state.hash);
      if (bytes) this.put(bytes);
    }
    return this.put(Buffer.from(JSON.stringify(record)));
  }

  record(hash: string | null | undefined): ChangeRecord | undefined {
    return hash && this.has(hash) ? JSON.parse(this.read(hash).toString()) : undefined;
  }

  /** The room that deleting this store would give back. */
  unsharedBytes(): number {
    const names = existsSync(this.folder)
      ? readdirSync(this.folder, { recursive: true, encoding: "utf8" })
      : [];
    return names.reduce((bytes, name) => {
      const stats = statSync(join(this.folder, name));
      return bytes + (stats.isFile() && stats.nlink === 1 ? stats.size : 0);
    }, 0);
  }

  commit(): void {
    if (this.drafts.size === 0) return;
    this.sync([...this.drafts.values()]);
    const folders = new Set([...this.drafts.keys()].map((hash) => dirname(this.pathOf(hash))));
    for (const folder of folders) mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const [hash, draft] of this.drafts) renameSync(draft, this.pathOf(hash));
    this.drafts.clear();
    this.sync([...folders, this.folder]);
  }

  discard(): void {
    for (const draft of this.drafts.values()) rmSync(draft, { force: true });
    this.drafts.clear();
  }

  private sync(paths: string[]): void {
    if (paths.length > SYNCED_ONE_BY_ONE) flushFileSystemSync(this.folder);
    else for (const path of paths) flushSync(path);
  }
}
