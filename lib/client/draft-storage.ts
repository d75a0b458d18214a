import { createStore, del, delMany, get, keys, set } from "idb-keyval";
import { hasSignedOut } from "./binding";
import { ownKey } from "./person";
import { recall, remember, rememberedKeys } from "./preferences";
import { randomId } from "./random-id";

// Each loaded page stores a chat's draft in a slot of its own, so no tab writes over another's. A page that
// opens the chat starts from the slot that its tab had, or else from the newest, and empties that slot once
// it changes the draft. The text is kept in local storage, and the files in IndexedDB.

export interface DraftFile {
  key: string;
  name: string;
  type: string;
  size: number;
  /** A `data:` URL. */
  data: string;
}

const fileStore = createStore("weft", "draft-files");
const PAGE_ID = `${Date.now().toString(36)}${randomId().slice(0, 6)}`;

export function ownSlot(chatKey: string): string {
  return `${chatKey}/${PAGE_ID}`;
}

export function slotToStartFrom(chatKey: string): string {
  const slots = ["draft:", "draft-files:"].flatMap((kind) =>
    rememberedKeys(`${kind}${chatKey}/`).map((key) => key.slice(kind.length)),
  );
  const last = inTab(() => sessionStorage.getItem(`weft:slot:${chatKey}`));
  return slots.find((slot) => slot === last) ?? slots.sort().at(-1) ?? chatKey;
}

export function readText(slot: string): string {
  return recall(`draft:${slot}`);
}

export function hasFiles(slot: string): boolean {
  return recall(`draft-files:${slot}`) !== "";
}

export async function readFiles(slot: string): Promise<DraftFile[]> {
  return (await get<DraftFile[]>(ownKey(slot), fileStore).catch(() => undefined)) ?? [];
}

export function writeText(chatKey: string, text: string): void {
  remember(`draft:${ownSlot(chatKey)}`, text);
  inTab(() => sessionStorage.setItem(`weft:slot:${chatKey}`, ownSlot(chatKey)));
}

/** Storage may be full or switched off, and the page must work all the same. */
export async function writeFiles(slot: string, files: DraftFile[]): Promise<void> {
  const isKept = files.length > 0 && !hasSignedOut();
  remember(`draft-files:${slot}`, isKept ? "yes" : "");
  await (isKept ? set(ownKey(slot), files, fileStore) : del(ownKey(slot), fileStore)).catch(() => {});
}

export function emptySlot(slot: string): Promise<void> {
  remember(`draft:${slot}`, "");
  return writeFiles(slot, []);
}

/** Deletes the files of all the person's drafts. Only the operator's keys start with no person's id. */
export async function deleteAllFiles(): Promise<void> {
  const prefix = ownKey("");
  const isOwn = (key: string): boolean => (prefix ? key.startsWith(prefix) : !/^[\da-f-]{36}:/.test(key));
  await delMany((await keys<string>(fileStore)).filter(isOwn), fileStore);
}

function inTab<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
