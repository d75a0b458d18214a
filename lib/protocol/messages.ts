import { PAUSES, type WARNINGS } from "./choices";
import type { StreamItem } from "./events";
import type { OmniMessage, PartialPayload, Payload, Text, ToolCall } from "./payloads";

export type * from "./payloads";

export type Pause = (typeof PAUSES)[number];

/** Something that the person should know about a request, which goes on all the same. */
export interface Notice extends Pick<Text, "text" | "attachment_ids"> {
  notice: (typeof WARNINGS)[number];
}

export const MESSAGE_TYPES: Record<Payload["type"], OmniMessage["type"]> = {
  session_meta: "session_meta",
  text: "model_msg",
  thinking: "model_msg",
  attachment: "model_msg",
  tool_call: "model_msg",
  tool_call_output: "model_msg",
  partial_text: "model_msg",
  partial_thinking: "model_msg",
  partial_tool_call: "model_msg",
  partial_tool_call_output: "model_msg",
  request_begin: "event_msg",
  request_end: "event_msg",
  approval_decision: "event_msg",
  token_usage: "event_msg",
  compaction_begin: "event_msg",
  compaction_retry: "event_msg",
  compaction_end: "event_msg",
  subagent: "event_msg",
  abort: "event_msg",
  undo: "event_msg",
  edit: "event_msg",
  transfer: "event_msg",
  job_end: "event_msg",
};

let lastStamp = { now: Number.NaN, iso: "" };

/** Under load, many messages share a millisecond. */
function timestampOf(now: number): string {
  if (now !== lastStamp.now) lastStamp = { now, iso: new Date(now).toISOString() };
  return lastStamp.iso;
}

export function createMessage<P extends Payload>(
  payload: P,
  now: number = Date.now(),
  id: string = crypto.randomUUID(),
): OmniMessage<P> {
  return { id, timestamp: timestampOf(now), type: MESSAGE_TYPES[payload.type], payload };
}

export function isType<T extends Payload["type"]>(
  message: OmniMessage,
  type: T,
): message is OmniMessage<Extract<Payload, { type: T }>> {
  return message.payload.type === type;
}

export function isPartial(message: OmniMessage): message is OmniMessage<PartialPayload> {
  return "event_type" in message.payload;
}

export function isPrompt(message: OmniMessage): boolean {
  return "role" in message.payload && message.payload.role === "user";
}

export function isMessage(item: StreamItem): item is OmniMessage {
  return "payload" in item;
}

export function isPause(notice: Text["notice"]): notice is Pause {
  return PAUSES.some((pause) => pause === notice);
}

export function noticeText(notice: Notice | { notice: Pause; text: string }): Text {
  return { type: "text", role: "assistant", ...notice, code: notice.notice, stop_reason: "completed" };
}

export function argumentsToRun(call: ToolCall): string {
  return call.normalized_arguments ?? call.arguments;
}
