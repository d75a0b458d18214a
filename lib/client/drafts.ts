import { createStore, del, get, set } from "idb-keyval";
import { create } from "zustand";
import { parseObject } from "@/lib/common/json";
import { LIMITS } from "@/lib/protocol/limits";
import type { PromptPayload } from "@/lib/protocol/messages";
import type { NewTask } from "@/lib/protocol/requests";
import { randomId, send } from "./api";
import { ownKey } from "./person";
import { recall, remember } from "./preferences";

export interface DraftFile {
  key: string;
  name: string;
  type: string;
  size: number;
  /** A `data:` URL. */
  data: string;
}

export interface Draft {
  text: string;
  files: DraftFile[];
}

export const EMPTY_DRAFT: Draft = { text: "", files: [] };

/** What is typed but not sent, by chat. The text is kept in local storage, and the files in IndexedDB. */
export const useDrafts = create<Record<string, Draft | undefined>>(() => ({}));

const fileStore = createStore("weft", "draft-files");

export function changeDraft(chatKey: string, change: (draft: Draft) => Draft): void {
  const known = useDrafts.getState()[chatKey];
  const before = known ?? { text: recall(`draft:${chatKey}`), files: [] };
  const draft = change(before);
  useDrafts.setState({ [chatKey]: draft });
  if (draft.text !== before.text) remember(`draft:${chatKey}`, draft.text);
  // Storage may be full or switched off, and the page must work all the same.
  if (!known && draft !== EMPTY_DRAFT) restoreFiles(chatKey).catch(() => {});
  if (draft.files !== before.files) keepFiles(chatKey, draft.files).catch(() => {});
}

async function keepFiles(chatKey: string, files: DraftFile[]): Promise<void> {
  const key = ownKey(chatKey);
  await (files.length > 0 ? set(key, files, fileStore) : del(key, fileStore));
}

async function restoreFiles(chatKey: string): Promise<void> {
  const kept = await get<DraftFile[]>(ownKey(chatKey), fileStore);
  if (kept) changeDraft(chatKey, (now) => ({ ...now, files: [...kept, ...now.files] }));
}

/** Puts something ahead of what a chat's composer holds. */
export function prependToDraft(chatKey: string, first: Draft): void {
  changeDraft(chatKey, ({ text, files }) => ({
    text: [first.text, text].filter(Boolean).join("\n\n"),
    files: [...first.files, ...files],
  }));
}

export interface Sending {
  id: string;
  /** The same draft was sent before, and may have arrived. */
  isRetry: boolean;
}

/** Sends a draft under the id that it had the last time, if no reply came then. That holds across a reload. */
export async function sendOnce<T>(
  chatKey: string,
  draft: Draft,
  deliver: (sending: Sending) => Promise<T>,
): Promise<T> {
  const key = `unconfirmed:${chatKey}`;
  const content = [...draft.files.map((file) => file.key), draft.text.trim()].join();
  const last = parseObject(recall(key));
  const isRetry = last?.content === content;
  const id = isRetry ? String(last.id) : randomId();
  remember(key, JSON.stringify({ id, content }));
  const result = await deliver({ id, isRetry });
  remember(key, "");
  return result;
}

/** Refuses a file now that the server would refuse when the message is sent. */
export async function attachFile(chatKey: string, file: File): Promise<void> {
  const read = await readFile(file, file.name);
  const { files } = useDrafts.getState()[chatKey] ?? EMPTY_DRAFT;
  const bytes = files.reduce((sum, { size }) => sum + size, read.size);
  if (bytes > LIMITS.attachmentBytesInPrompt || files.length + 1 >= LIMITS.promptParts)
    throw new Error(
      `${file.name} wasn't attached: one message takes ${LIMITS.attachmentBytesInPrompt / 2 ** 20} MB in ${LIMITS.promptParts - 1} files at most. Send it with the next.`,
    );
  changeDraft(chatKey, (now) => ({ ...now, files: [...now.files, read] }));
}

async function readFile(blob: Blob, name: string): Promise<DraftFile> {
  if (blob.size > LIMITS.attachmentBytes)
    throw new Error(`${name} is over the limit of ${LIMITS.attachmentBytes / 2 ** 20} MB for an attachment.`);
  const data = await new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(new Error(`${name} can't be read. If it is a folder, attach its files.`));
    reader.readAsDataURL(blob);
  });
  return { key: randomId(), name, type: blob.type, size: blob.size, data };
}

export function promptText(input: PromptPayload[]): string {
  return input.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n\n");
}

/** Turns a stored prompt back into something that can be edited and sent. */
export async function draftOf(input: PromptPayload[]): Promise<Draft> {
  const attachments = input.filter((part) => part.type === "attachment");
  const files = await Promise.all(
    attachments.map(async ({ url, name }) => readFile(await (await send("GET", url)).blob(), name)),
  );
  return { text: promptText(input), files };
}

export function inputOf({ text, files }: Draft): NewTask["input"] {
  return [
    ...files.map(({ name, type, data }) => ({
      type: "attachment" as const,
      name,
      mime_type: type,
      data: data.slice(data.lastIndexOf(",") + 1),
    })),
    ...(text.trim() ? [{ type: "text" as const, text }] : []),
  ];
}
