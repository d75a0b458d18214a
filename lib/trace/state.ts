import {
  type CompactionBegin,
  type CompactionEnd,
  isPartial,
  type OmniMessage,
  type PromptPayload,
  type RequestEnd,
  type SessionMeta,
  type Usage,
} from "@/lib/protocol/messages";
import { NO_USAGE } from "@/lib/protocol/usage";
import {
  type Attempt,
  type Call,
  type ContextItem,
  interruptionItem,
  summaryItem,
  turnItem,
  type UserItem,
  withChangedPrefix,
} from "./context";
import { estimateTokens } from "./tokens";

export type Outcome =
  | { type: "answered"; text: string }
  | { type: "max_turns"; text: string }
  | { type: "aborted"; text: string };

export interface Task {
  id: string;
  turns: number;
  /** Since the last committed turn: the newest failure, and how many retries and overflows. */
  failure?: RequestEnd;
  retries: number;
  overflows: number;
  /** When the retry of `failure` is due. */
  retryAt?: number;
  /** How the compaction that followed `failure` ended, unless a crash ended it. */
  relief?: CompactionEnd;
  compactionFailed: boolean;
  outcome?: Outcome;
}

/** Everything that the engine knows of a session. It is a fold over the Trace, and nothing else. */
export interface SessionState {
  meta?: SessionMeta;
  usage: Usage;
  /** The context, up to but without `attempt`. */
  context: ContextItem[];
  /** The prompts in `context` that no turn has answered. A summary doesn't replace them. */
  unanswered: UserItem[];
  attempt?: Attempt;
  compaction?: CompactionBegin;
  task?: Task;
  /** The provider's own count for the first `items` of the context. */
  measured?: { tokens: number; items: number };
  /** No turn has been committed since the last summary. */
  justCompacted: boolean;
}

export function stateOf(trace: OmniMessage[]): SessionState {
  const state: SessionState = { usage: NO_USAGE, context: [], unanswered: [], justCompacted: false };
  for (const message of trace) advance(state, message);
  return state;
}

/** What the next request would be given. */
export function contextOf(state: SessionState): ContextItem[] {
  const last = state.attempt && itemOf(state.attempt, "turn_retried");
  return last ? [...state.context, last] : [...state.context];
}

/** Takes in the session's next message. It works in place, so that a long task stays linear. */
export function advance(state: SessionState, message: OmniMessage): void {
  const { payload } = message;
  if (isPartial(message) || (state.compaction && message.type === "model_msg")) return;
  switch (payload.type) {
    case "session_meta":
      takeMeta(state, payload);
      break;
    case "attachment":
      takePrompt(state, message.id, payload);
      break;
    case "text":
      if (payload.role === "user") takePrompt(state, message.id, payload);
      else if (payload.notice) endTask(state, { type: "max_turns", text: payload.text });
      else state.attempt?.parts.push({ ...message, payload });
      break;
    case "thinking":
      state.attempt?.parts.push({ ...message, payload });
      break;
    case "tool_call":
      state.attempt?.parts.push({ ...message, payload });
      if (payload.stop_reason !== "completed") break;
      state.attempt?.calls.push({ message: { ...message, payload } });
      break;
    case "approval_decision":
      updateCall(state, payload.tool_call_id, { decision: payload });
      break;
    case "subagent":
      updateCall(state, payload.tool_call_id, { childId: payload.session_id });
      break;
    case "tool_call_output":
      updateCall(state, payload.tool_call_id, { output: payload });
      if (state.measured) state.measured.tokens += estimateTokens(payload.output);
      break;
    case "request_begin":
      settle(state, "turn_retried");
      if (state.task?.id !== payload.task_id) state.task = newTask(payload.task_id);
      state.task.turns = payload.turn - 1;
      state.attempt = { begin: payload, parts: [], calls: [] };
      break;
    case "token_usage":
      state.usage = payload.session;
      if (state.compaction) break;
      state.measured = { tokens: payload.request.total, items: state.context.length + 1 };
      for (const { output } of state.attempt?.calls ?? []) {
        state.measured.tokens += estimateTokens(output?.output ?? "");
      }
      break;
    case "request_end":
      takeRequestEnd(state, payload);
      if (state.task)
        state.task.retryAt = payload.retry && Date.parse(message.timestamp) + payload.retry.delay_ms;
      break;
    case "compaction_begin":
      settle(state, "turn_retried");
      state.compaction = payload;
      break;
    case "compaction_end":
      takeCompactionEnd(state, payload);
      break;
    case "abort":
      if (payload.cause === "stop" || didNotFit(state.task)) state.unanswered = [];
      endTask(state, { type: "aborted", text: payload.reason });
      break;
  }
}

function newTask(id: string): Task {
  return { id, turns: 0, retries: 0, overflows: 0, compactionFailed: false };
}

function itemOf(attempt: Attempt, tag: "turn_aborted" | "turn_retried"): ContextItem | undefined {
  return attempt.end?.status === "completed" ? turnItem(attempt) : interruptionItem(attempt, tag);
}

/** What follows an uncommitted attempt decides whether it was retried or given up. */
function settle(state: SessionState, tag: "turn_aborted" | "turn_retried"): void {
  const item = state.attempt && itemOf(state.attempt, tag);
  if (item) state.context.push(item);
  state.attempt = undefined;
}

function takeMeta(state: SessionState, meta: SessionMeta): void {
  settle(state, "turn_retried");
  if (state.meta && !hasSamePreamble(state.meta, meta)) {
    state.context = state.context.map(withChangedPrefix);
  }
  state.meta = meta;
}

function hasSamePreamble(a: SessionMeta, b: SessionMeta): boolean {
  return a.system_prompt === b.system_prompt && JSON.stringify(a.tools) === JSON.stringify(b.tools);
}

function takePrompt(state: SessionState, messageId: string, content: PromptPayload): void {
  settle(state, "turn_retried");
  const item: UserItem = { role: "user", source: "prompt", content };
  state.context.push(item);
  state.unanswered.push(item);
  if (state.task && content.steer) state.task.outcome = undefined;
  else state.task = newTask(content.task_id ?? messageId);
}

function updateCall(state: SessionState, id: string, change: Partial<Call>): void {
  const call = state.attempt?.calls.find(({ message }) => message.payload.tool_call_id === id);
  if (call) Object.assign(call, change);
}

function takeRequestEnd(state: SessionState, end: RequestEnd): void {
  const { attempt, task } = state;
  if (!attempt || !task) return;
  attempt.end = end;
  task.relief = undefined;
  if (end.status !== "completed") {
    task.failure = end;
    task.retries = end.retry?.attempt ?? task.retries;
    if (end.error_code === "context_overflow") task.overflows++;
    return;
  }
  Object.assign(task, { turns: attempt.begin.turn, failure: undefined, retries: 0, overflows: 0 });
  state.unanswered = [];
  state.justCompacted = false;
  if (attempt.calls.length > 0) return;
  const texts = attempt.parts.flatMap(({ payload }) => (payload.type === "text" ? payload.text : []));
  task.outcome = { type: "answered", text: texts.join("\n\n") };
}

function takeCompactionEnd(state: SessionState, end: CompactionEnd): void {
  state.compaction = undefined;
  if (state.task) {
    state.task.relief = end.error_code === "interrupted" ? undefined : end;
    state.task.compactionFailed = end.status !== "completed";
  }
  if (end.summary === undefined) return;
  state.context = [summaryItem(end.summary), ...state.unanswered];
  state.measured = undefined;
  state.justCompacted = true;
}

/** A prompt that is too long by itself must become history, or it would block the chat for good. */
function didNotFit(task: Task | undefined): boolean {
  return task?.failure?.error_code === "context_overflow" && task.relief?.status !== "failed";
}

function endTask(state: SessionState, outcome: Outcome): void {
  settle(state, "turn_aborted");
  if (state.task) state.task.outcome = outcome;
}
