import type { GapCode } from "@/lib/protocol/changes";

/** What lies at a path. `null` is nothing, which `unsaved` never counts as. */
export type PathState =
  FileState | { type: "link"; target: string } | { type: "folder"; mode: number } | Unsaved | Moved | null;

export interface FileState {
  type: "file";
  mode: number;
  size: number;
  hash: string;
  owner: [uid: number, gid: number];
  /** If it has more names than this one. */
  linked?: { inode: number; names: number };
}

export interface Unsaved {
  type: "unsaved";
  why: GapCode;
  /** A fingerprint that changes with a file's contents. For a folder it is empty. */
  stamp: string;
  /** An identity that stays the same when the file or folder is moved. */
  id?: string;
  /** How many entries a rebuilt folder has, so that a loss inside it shows. */
  entries?: number;
  /** The paths in a rebuilt folder that are hard links into a package manager's store. */
  shared?: string[];
}

/** Something unsaved that a call moved. It is the `before` of one change and the `after` of another, and can be moved back. */
export interface Moved {
  type: "moved";
  id: string;
  isFolder: boolean;
}

/** While a file keeps its size and is still as it was `seen`, it needn't be read again. */
export type Entry = NonNullable<PathState> & { seen?: [inode: number, ctimeMs: number] };

/** Every path of a workspace, or those that were asked about. Paths are relative, and a folder comes before what it holds. */
export type Tree = Map<string, Entry | null>;

export interface Change {
  path: string;
  before: PathState;
  after: PathState;
  /** The change was made after the server that ran the call had died, so it may be a person's. */
  isLate?: true;
  /** The new file's contents are older than the call, and weren't saved. `moved`: so is the file itself. `copied`: it may have come from another disk. */
  broughtIn?: "moved" | "copied";
}

/** What a checkpoint found, or what an undo does. */
export interface ChangeRecord {
  changes: Change[];
  /** What wasn't saved. One that `changed` did so for good, and one that only `grew` or appeared has lost no contents. */
  gaps: { path: string; why: GapCode; changed?: true; grew?: true }[];
  /** For an undo: the paths whose changes it takes back. */
  cancels?: string[];
  /** For an undo of some calls alone: their ids. */
  calls?: string[];
}

export function isSame(a: PathState, b: PathState): boolean {
  if (a?.type === "file") return b?.type === "file" && a.hash === b.hash && a.mode === b.mode;
  if (a?.type === "link") return b?.type === "link" && a.target === b.target;
  if (a?.type === "folder") return b?.type === "folder" && a.mode === b.mode;
  if (a?.type === "unsaved") return b?.type === "unsaved" && a.stamp === b.stamp;
  if (a?.type === "moved") return b?.type === "moved" && a.id === b.id;
  return b === null;
}
