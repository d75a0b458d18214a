import { parseObject } from "@/lib/common/json";
import { changeDraft, type Draft, draftKeyOf, openDraft, useDrafts } from "./drafts";
import { recall, remember } from "./preferences";
import { randomId } from "./random-id";

// A prompt whose reply is lost may have arrived all the same. Until the page knows, it keeps the prompt's id,
// also across a reload, so that sending it again makes no second task. The same words later get a new id.

export interface Sending {
  id: string;
  /** The same draft was sent before, and may have arrived. */
  isRetry: boolean;
}

interface Unconfirmed {
  id: string;
  text: string;
  fileKeys: string[];
}

const keyOf = (chatKey: string): string => `unconfirmed:${chatKey}`;

/** This page's unconfirmed prompts, kept in memory too for a browser without storage. */
const own = new Map<string, Unconfirmed>();
const confirmed = new Set<string>();

function unconfirmedIn(chatKey: string): Unconfirmed | undefined {
  const { id, text, fileKeys } = parseObject(recall(keyOf(chatKey))) ?? {};
  const isWhole = typeof id === "string" && typeof text === "string" && Array.isArray(fileKeys);
  return own.get(chatKey) ?? (isWhole ? { id, text, fileKeys } : undefined);
}

function forget(chatKey: string): void {
  own.delete(chatKey);
  remember(keyOf(chatKey), "");
}

/** Sends a draft, and takes it out of the composer once the server has it. What was typed meanwhile stays. */
export async function sendOnce<T>(
  chatKey: string,
  draft: Draft,
  deliver: (sending: Sending) => Promise<T>,
): Promise<T> {
  const fileKeys = draft.files.map(({ key }) => key);
  const last = unconfirmedIn(chatKey);
  const isRetry = last?.text.trim() === draft.text.trim() && last.fileKeys.join() === fileKeys.join();
  const sent = { id: isRetry ? last.id : randomId(), text: draft.text, fileKeys };
  own.set(chatKey, sent);
  remember(keyOf(chatKey), JSON.stringify(sent));
  const result = await deliver({ id: sent.id, isRetry });
  confirm(chatKey, sent);
  return result;
}

/** For a chat that shows prompts by other ways than the reply. Returns whether the unconfirmed one is among them. */
export function confirmIfArrived(chatKey: string, hasArrived: (id: string) => boolean): boolean {
  const sent = unconfirmedIn(chatKey);
  if (!sent || !hasArrived(sent.id)) return false;
  confirm(chatKey, sent);
  return true;
}

function confirm(chatKey: string, { id, text: sentText, fileKeys }: Unconfirmed): void {
  if (confirmed.has(id)) return;
  confirmed.add(id);
  const wasSentHere = own.get(chatKey)?.id === id;
  forget(chatKey);
  // The draft may have moved from the version to its chat while it was being sent.
  for (const key of new Set([chatKey, draftKeyOf(chatKey)])) {
    const { text, files } = openDraft(key);
    // Another tab may have sent the same file with other words, and then this draft is still to be sent.
    const hasSentFiles = wasSentHere && files.some((file) => fileKeys.includes(file.key));
    if (!text.startsWith(sentText) && !hasSentFiles) continue;
    changeDraft(key, () => ({
      text: text.startsWith(sentText) ? text.slice(sentText.length) : text,
      files: files.filter((file) => !fileKeys.includes(file.key)),
    }));
  }
}

// Whoever empties the composer has given that prompt up.
useDrafts.subscribe((now, before) => {
  const isEmpty = (draft: Draft | undefined): boolean => !draft?.text && !draft?.files.length;
  for (const chatKey of Object.keys(now))
    if (isEmpty(now[chatKey]) && !isEmpty(before[chatKey])) forget(chatKey);
});
