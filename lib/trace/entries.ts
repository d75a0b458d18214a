import type { ServerEvent } from "@/lib/protocol/events";
import { isPartial, isPrompt, type OmniMessage } from "@/lib/protocol/messages";

export type MessageKind = "partial" | "message" | "prompt" | "meta" | "private";
export type EntryKind = MessageKind | "event";

export interface MessageEntry {
  kind: MessageKind;
  message: OmniMessage;
}

/** One row of a root session's log. */
export type Entry = MessageEntry | { kind: "event"; event: ServerEvent };

export type Reader = "run" | "stream" | "history" | "trace";

/** Who sees which kind of entry. A message is in the Trace of the session that wrote it. */
const READERS: Record<EntryKind, Reader[]> = {
  partial: ["run", "stream"],
  message: ["run", "stream", "history", "trace"],
  prompt: ["stream", "history", "trace"],
  meta: ["history", "trace"],
  private: ["trace"],
  event: ["stream"],
};

const KINDS: EntryKind[] = ["partial", "message", "prompt", "meta", "private", "event"];

export function isSeenBy(reader: Reader, kind: EntryKind): boolean {
  return READERS[kind].includes(reader);
}

export function kindsSeenBy(reader: Reader): EntryKind[] {
  return KINDS.filter((kind) => isSeenBy(reader, kind));
}

export function entryOf(message: OmniMessage): MessageEntry {
  if (isPartial(message)) return { kind: "partial", message };
  if (isPrompt(message)) return { kind: "prompt", message };
  return { kind: message.payload.type === "session_meta" ? "meta" : "message", message };
}

/** A child's entry as the root's log has it: the prompt stays behind, the meta is streamed. */
export function forwarded({ kind, message }: MessageEntry, origin: string[]): MessageEntry {
  return {
    kind: kind === "prompt" ? "private" : kind === "meta" ? "message" : kind,
    message: { ...message, origin },
  };
}
