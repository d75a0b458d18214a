export type Status = "completed" | "failed" | "aborted" | "timeout" | "malformed";
export type FinishReason = "stop" | "tool_calls" | "length" | "refusal";
export type Effort = "none" | "low" | "medium" | "high";

/** What a provider needs back. Only the adapter that wrote it reads it. */
export type Fidelity = Record<string, unknown>;

export interface ToolDefinition {
  name: string;
  description: string;
  parameters: Record<string, unknown>;
}

export interface SessionMeta {
  type: "session_meta";
  session_id: string;
  provider: string;
  model_id: string;
  system_prompt: string;
  tools: ToolDefinition[];
  workspace: string;
}

interface PromptFields {
  task_id?: string;
  /** The prompt joined a running task instead of starting one. */
  steer?: true;
}

/** Notices that end a task, which a prompt can then continue. */
export const PAUSES = ["max_turns", "repeated_failure", "no_answer"] as const;
export type Pause = (typeof PAUSES)[number];

/** Something that the person should know about a request, which goes on all the same. */
export interface Notice {
  notice: "small_window" | "effort_dropped" | "image_left_out" | "tools_left_out";
  text: string;
  /** The images that this request's model is not sent again. */
  attachment_ids?: string[];
}

export function noticeText(notice: Notice | { notice: Pause; text: string }): Text {
  return { type: "text", role: "assistant", ...notice, stop_reason: "completed" };
}

export function isPause(notice: Text["notice"]): notice is Pause {
  return PAUSES.some((pause) => pause === notice);
}

/** The hash of each file as a session last saw it, by its path in the workspace. */
export type FileHashes = Record<string, string>;

export interface Text extends PromptFields {
  type: "text";
  role: "user" | "assistant";
  text: string;
  stop_reason: Status;
  /** Weft says this, not the model, and the model never reads it. */
  notice?: Pause | Notice["notice"];
  attachment_ids?: string[];
  /** It turned out to be thinking, and follows again as that. */
  superseded?: true;
  fidelity?: Fidelity;
}

export interface Attachment extends PromptFields {
  type: "attachment";
  role: "user";
  attachment_id: string;
  name: string;
  mime_type: string;
  size: number;
  url: string;
  /** Where the file lies in the workspace. Images have none: they go to the model. */
  path?: string;
  stop_reason: Status;
}

export interface Thinking {
  type: "thinking";
  thinking: string;
  stop_reason: Status;
  fidelity?: Fidelity;
}

export interface ToolCall {
  type: "tool_call";
  tool_call_id: string;
  name: string;
  arguments: string;
  /** What runs, where that differs from what the model wrote: `2` for `"2"`, say. */
  normalized_arguments?: string;
  stop_reason: Status;
  fidelity?: Fidelity;
}

export function argumentsToRun(call: ToolCall): string {
  return call.normalized_arguments ?? call.arguments;
}

export interface ToolCallOutput {
  type: "tool_call_output";
  tool_call_id: string;
  output: string;
  /** A line was drawn again after a `\r`. The model gets only the last state of each. */
  redrawn?: true;
  file_hashes?: FileHashes;
  stop_reason: Status;
}

export type SegmentEvent = "start" | "delta" | "stop";

export type PartialPayload = { event_type: SegmentEvent } & (
  | { type: "partial_text"; role: Text["role"]; text: string }
  | { type: "partial_thinking"; thinking: string }
  | { type: "partial_tool_call"; tool_call_id: string; name: string; arguments: string }
  | { type: "partial_tool_call_output"; tool_call_id: string; output: string }
);

export interface RequestBegin {
  type: "request_begin";
  task_id: string;
  /** The turn's number within its task, from 1. A retry repeats it. */
  turn: number;
  provider: string;
  model_id: string;
  effort: Effort | null;
}

/** Fidelity of the reply as a whole, and of messages that had closed before theirs arrived. */
export interface LateFidelity {
  reply?: Fidelity;
  messages?: Record<string, Fidelity>;
}

export interface Retry {
  attempt: number;
  max_attempts: number;
  delay_ms: number;
}

export interface RequestEnd {
  type: "request_end";
  status: Status;
  error?: string;
  error_code?: "context_overflow" | "interrupted";
  finish_reason?: FinishReason;
  /** Present when the engine is going to try again after a provider's fault. */
  retry?: Retry;
  /** What the model is told about calls of this reply that couldn't be read. */
  feedback?: string;
  fidelity?: LateFidelity;
}

export interface Verdict {
  decision: "allow" | "deny";
  by: "user" | "mode" | "rule" | "engine";
  reason?: string;
}

export interface ApprovalDecision extends Verdict {
  type: "approval_decision";
  tool_call_id: string;
}

/** `input` leaves out cached tokens, so the four parts add up to `total`. */
export interface Usage {
  input: number;
  output: number;
  cache_read: number;
  cache_write: number;
  total: number;
}

export interface TokenUsage {
  type: "token_usage";
  request: Usage;
  session: Usage;
  estimated?: true;
  /** US dollars for this request, where the model's prices are known. */
  cost?: number;
  duration_ms: number;
  context_window: number;
}

export type CompactionReason = "context" | "manual";

export interface CompactionBegin {
  type: "compaction_begin";
  reason: CompactionReason;
  provider: string;
  model_id: string;
  effort: Effort | null;
}

/** A compaction's request failed, and is going to be sent again. */
export interface CompactionRetry {
  type: "compaction_retry";
  error: string;
  retry: Retry;
}

export interface CompactionEnd {
  type: "compaction_end";
  reason: CompactionReason;
  status: Status;
  summary?: string;
  error?: string;
  error_code?: "interrupted";
  /** How the request's context was cut down, if it had to be. */
  shortened?: Shortening;
  /** What the session had seen of files, which outlasts the summary. */
  file_hashes?: FileHashes;
}

export interface Shortening {
  /** The characters kept of each tool output. */
  length: number;
  /** How many of the oldest items after the first were left out. */
  dropped: number;
}

export interface Subagent {
  type: "subagent";
  session_id: string;
  tool_call_id: string;
}

export interface Abort {
  type: "abort";
  reason: string;
  cause: "stop" | "failure";
}

export type ReplyPayload = Text | Thinking | ToolCall;
export type StreamedPayload = ReplyPayload | ToolCallOutput;
export type PromptPayload = Text | Attachment;

export type Payload =
  | SessionMeta
  | StreamedPayload
  | Attachment
  | PartialPayload
  | RequestBegin
  | RequestEnd
  | ApprovalDecision
  | TokenUsage
  | CompactionBegin
  | CompactionRetry
  | CompactionEnd
  | Subagent
  | Abort;

export interface OmniMessage<P extends Payload = Payload> {
  id: string;
  timestamp: string;
  type: "session_meta" | "model_msg" | "event_msg";
  payload: P;
  origin?: string[];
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
