import type { MessageEntry } from "@/lib/protocol/entries";
import type {
  Effort,
  Fidelity,
  FinishReason,
  OmniMessage,
  SessionMeta,
  Status,
  ToolCall,
  ToolDefinition,
  Usage,
  Verdict,
} from "@/lib/protocol/messages";
import type { Prices } from "@/lib/protocol/usage";
import type { ContextItem } from "@/lib/trace/context";

export interface Model {
  provider: string;
  model_id: string;
  effort: Effort | null;
  context_window: number;
  prices?: Prices;
}

export interface LlmRequest {
  session_id: string;
  model: Model;
  system_prompt: string;
  tools: ToolDefinition[];
  context: ContextItem[];
}

export interface Fault {
  /** `timeout` and `malformed` are retried, `overflow` compacts, `permanent` ends the task. */
  kind: "timeout" | "malformed" | "overflow" | "permanent";
  message: string;
  retryAfterMs?: number;
}

export type BlockStart = { kind: "text" | "thinking" } | { kind: "tool_call"; name: string };

/** A reply is numbered blocks, which may overlap, and ends with `finish` or `fault`. */
export type LlmEvent =
  | ({ type: "open"; block: number } & BlockStart)
  | { type: "delta"; block: number; piece: string }
  | { type: "close"; block: number }
  | { type: "fidelity"; block?: number; fidelity: Fidelity }
  | { type: "finish"; reason: FinishReason; usage?: Usage }
  | { type: "fault"; fault: Fault };

export interface Llm {
  /** The model of the next request. It may change between any two. */
  currentModel(): Model;
  streamGenerate(request: LlmRequest, signal: AbortSignal): AsyncIterable<LlmEvent>;
}

export interface ToolResult {
  status: Status;
  /** A last line, such as an exit code, that survives truncation. */
  note?: string;
}

export interface Environment {
  describe(): Promise<Pick<SessionMeta, "system_prompt" | "tools" | "workspace">>;
  /** Why a call can't run, in words that tell the model what to mend. */
  findProblem(call: ToolCall): string | undefined;
  executeTool(call: ToolCall, signal: AbortSignal): AsyncIterator<string, ToolResult>;
}

export interface Trace {
  /** A session's messages, at least from its last summary on, then the partials of open segments. */
  read(sessionId: string): Promise<OmniMessage[]>;
  /** Resolves once all the entries are committed. They are stored together or not at all. */
  append(entries: MessageEntry[]): Promise<void>;
}

export interface Clock {
  now(): number;
  /** Resolves after `ms`, or as soon as the signal aborts. */
  sleep(ms: number, signal: AbortSignal): Promise<void>;
}

export interface Ports {
  llm: Llm;
  environment: Environment;
  trace: Trace;
  clock: Clock;
}

/** The Human's side of a run. */
export interface RunOptions {
  /** Asks a person about a committed call. The signal aborts when no answer is needed any more. */
  approve(call: OmniMessage<ToolCall>, signal: AbortSignal): Promise<Verdict>;
  /** Decides a call on the spot, or leaves it to `approve`. */
  policy?(call: ToolCall): Verdict | undefined;
  /** Stops the task. A string as the abort's reason makes it a failure with that text. */
  signal: AbortSignal;
  /** Hands over the prompts that were sent to steer the running task. */
  takeSteers?(): Promise<OmniMessage[]>;
  maxTurns?: number;
  /** Compacts the context by hand instead of running a task. */
  compact?: boolean;
  /** Yields nothing, for a caller that reads the Trace instead. */
  silent?: boolean;
}
