import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Objects } from "@/lib/checkpoints/objects";
import { flushSync, makePrivateFolder } from "@/lib/common/durable";
import type { TransferAction } from "@/lib/protocol/copies";
import type { FilesTransferred } from "@/lib/protocol/messages";

// A copy's folder holds all that there is to know about it, so no restore of the database can set the two at odds.

/** Real paths. */
export interface CopyPlace {
  /** Holds the copy and what Weft keeps about it. */
  folder: string;
  /** The copy itself. */
  root: string;
  project: string;
  /** Weft's own files inside the project. */
  hidden: string[];
}

/** `record` has what it did to the project, and `bases` what it did to the base. */
export interface StoredApply {
  id: string;
  record: string;
  bases: string;
  isTakenBack?: true;
}

export type TransferResult = Omit<FilesTransferred, "type" | "action" | "apply_id">;

/** Hashes name objects in the copy's own store. */
export interface CopyState {
  /** `none`: there is no copy, and no work. `dropped`: its folder lacks what can be made again. */
  status: "none" | "ready" | "dropped";
  /** The tree that the copy and the project last had in common, path by path. Every merge starts from it. */
  base?: string;
  /** The copy's tree at the last look. */
  head?: string;
  /** The project's tree at the last look, without its contents. It only saves reading. */
  project?: string;
  /** What a drop removed that the project has too. */
  removed?: string[];
  /** Oldest first. */
  applies: StoredApply[];
  /** The commits that were given a branch in the project. */
  branched: string[];
  /** The commits and stashes that it began with, which are no work of the chat's. */
  inherited?: string[];
  /** A transfer that is about to write, and the state that it leads to. */
  planned?: { id: string; action: TransferAction; record: string; base: string; applies: StoredApply[] };
  /** The last transfer, whose message may not be in the log yet. */
  ended?: { id: string; result: TransferResult };
}

const OWN_FOLDER = ".weft";

/** The copy keeps the project's name, which some tools take for their own. */
export function rootOfCopy(folder: string, project: string): string {
  return join(folder, basename(project).replace(/^\.+/, "") || "project");
}

export function objectsFolderOf({ folder }: Pick<CopyPlace, "folder">): string {
  return join(folder, OWN_FOLDER, "objects");
}

function stateFileOf({ folder }: Pick<CopyPlace, "folder">): string {
  return join(folder, OWN_FOLDER, "copy.json");
}

/** What the model should know about the copy, until a call's output has told it. */
export function newsFileOf({ folder }: Pick<CopyPlace, "folder">): string {
  return join(folder, OWN_FOLDER, "news.txt");
}

/** A copy whose folder someone deleted counts as dropped, so it comes back with all that was saved. */
export function readState(place: Pick<CopyPlace, "folder" | "root">): CopyState {
  if (!existsSync(stateFileOf(place))) return { status: "none", applies: [], branched: [] };
  const state: CopyState = JSON.parse(readFileSync(stateFileOf(place), "utf8"));
  return state.status === "ready" && !existsSync(place.root) ? { ...state, status: "dropped" } : state;
}

/** The objects that it names reach the disk first. */
export function writeState(objects: Objects, place: CopyPlace, state: CopyState): void {
  objects.commit();
  const file = stateFileOf(place);
  makePrivateFolder(dirname(file));
  writeFileSync(`${file}.new`, JSON.stringify(state), { flush: true });
  renameSync(`${file}.new`, file);
  flushSync(dirname(file));
}
