import { create } from "zustand";
import { parseObject } from "@/lib/common/json";
import { type Comment, promptOf } from "@/lib/view/comments";
import { sendPrompt } from "./actions";
import { recall, remember, rememberedKeys } from "./preferences";
import { randomId } from "./random-id";

// Each comment has a key of its own in the browser's storage, so two tabs don't overwrite each other's.

/** The comments that aren't sent yet, by chat. */
export const useComments = create<Record<string, Comment[] | undefined>>(() => ({}));

const keyOf = (chatKey: string, id = ""): string => `comment:${chatKey}:${id}`;

export function loadComments(chatKey: string): void {
  const stored = rememberedKeys(keyOf(chatKey)).flatMap((key) => {
    const { id, path, isOld, from, code, text, revision } = parseObject(recall(key)) ?? {};
    if (!Array.isArray(code)) return [];
    const strings = { id: String(id), path: String(path), text: String(text), revision: String(revision) };
    return { ...strings, isOld: isOld === true, from: Number(from), code: code.map(String) };
  });
  useComments.setState({ [chatKey]: stored });
}

globalThis.addEventListener?.("storage", ({ key }) => {
  for (const chatKey of Object.keys(useComments.getState()))
    if (key?.includes(keyOf(chatKey))) loadComments(chatKey);
});

export function keepComment(chatKey: string, changed: Omit<Comment, "revision">): void {
  const comment = { ...changed, revision: randomId() };
  const all = useComments.getState()[chatKey] ?? [];
  const index = all.findIndex(({ id }) => id === comment.id);
  useComments.setState({ [chatKey]: index < 0 ? [...all, comment] : all.with(index, comment) });
  remember(keyOf(chatKey, comment.id), JSON.stringify(comment));
}

export function dropComment(chatKey: string, id: string): void {
  useComments.setState({ [chatKey]: useComments.getState()[chatKey]?.filter((other) => other.id !== id) });
  remember(keyOf(chatKey, id), "");
}

/** Sending the same comments twice makes one task. One that is changed meanwhile stays. */
export async function sendComments(sessionId: string, chatKey: string): Promise<void> {
  const all = useComments.getState()[chatKey] ?? [];
  const written = all.filter(({ text }) => text.trim());
  const sum = written.reduce((total, { revision }) => total ^ BigInt(`0x${revision}`), 0n);
  await sendPrompt(
    sessionId,
    { text: promptOf(written), files: [] },
    { id: sum.toString(16), when_busy: "queue" },
  );
  for (const { id, revision } of useComments.getState()[chatKey] ?? [])
    if (all.some((sent) => sent.revision === revision)) dropComment(chatKey, id);
}
