import { ellipsize } from "@/lib/common/text";
import { argumentsToRun, isPrompt, type OmniMessage, type Status } from "@/lib/protocol/messages";
import { contentOf } from "@/lib/protocol/segments";

export interface Span {
  /** The message that opened it. */
  message: OmniMessage;
  start: number;
  end?: number;
  status?: Status;
}

export interface Lane {
  key: string;
  kind: "request" | "wait" | "tool" | "subagent";
  label: string;
  /** A call's arguments. */
  input?: string;
  depth: number;
  spans: Span[];
}

function isCompactionByHand({ payload, origin }: OmniMessage): boolean {
  return !origin && payload.type === "compaction_begin" && payload.reason === "manual";
}

/** A history's messages, task by task. A compaction by hand stands apart, since it may come hours later. */
export function splitTasks(messages: OmniMessage[]): OmniMessage[][] {
  const tasks: OmniMessage[][] = [[]];
  let previous: string | undefined;
  for (const message of messages) {
    const { payload } = message;
    let taskId = isPrompt(message) && "task_id" in payload ? payload.task_id : previous;
    if (isCompactionByHand(message)) taskId = message.id;
    if (previous !== undefined && taskId !== previous) tasks.push([]);
    previous = taskId;
    tasks.at(-1)?.push(message);
  }
  return tasks.filter((task) => task.length > 0);
}

/** What a list calls each of the parts that `splitTasks` gives. */
export function taskLabels(tasks: OmniMessage[][]): string[] {
  let count = 0;
  return tasks.map((messages) => {
    const prompt = messages.find(isPrompt);
    return prompt ? `Task ${++count}: ${summaryOf(prompt)}` : `Compaction after task ${count}`;
  });
}

/**
 * The time from a task's prompt to the end of its last span. What people did before or after, such as an
 * undo, is among its messages but not on its axis. An open span lasts until the newest message.
 */
export function axisOf(messages: OmniMessage[], lanes: Lane[]): { start: number; length: number } {
  const timeOf = (message: OmniMessage | undefined): number => Date.parse(message?.timestamp ?? "");
  const start = timeOf(messages.find(isPrompt) ?? messages[0]);
  const newest = timeOf(messages.at(-1));
  const end = lanes
    .flatMap(({ spans }) => spans)
    .reduce((last, span) => Math.max(last, span.end ?? newest), start);
  return { start, length: Math.max(1, end - start) };
}

/** Per session, a lane of requests and one of approval waits; then one for each call, and its subagent's below. */
export function lanesOf(messages: OmniMessage[], depth = 0): Lane[] {
  const own = messages.filter(({ origin }) => (origin?.length ?? 0) === depth);
  const key = own[0]?.id ?? "";
  const requests: Lane = { key, kind: "request", label: "Requests", depth, spans: [] };
  const waits: Lane = { key: `${key} waits`, kind: "wait", label: "Approval waits", depth, spans: [] };
  const calls = new Map<
    string,
    { call: OmniMessage; name: string; input: string; lane?: Lane; below: Lane[] }
  >();

  for (const message of own) {
    const { payload } = message;
    const at = Date.parse(message.timestamp);
    const known = "tool_call_id" in payload ? calls.get(payload.tool_call_id ?? "") : undefined;
    if (payload.type === "request_begin" || payload.type === "compaction_begin")
      requests.spans.push({ message, start: at });
    else if (payload.type === "request_end" || payload.type === "compaction_end")
      close(requests, at, payload.status);
    else if (payload.type === "tool_call" && payload.stop_reason === "completed") {
      calls.set(payload.tool_call_id, {
        call: message,
        name: payload.name,
        input: argumentsToRun(payload),
        below: [],
      });
      waits.spans.push({ message, start: at });
    } else if (payload.type === "approval_decision" && known) {
      const wait = waits.spans.find((span) => span.message === known.call);
      if (wait)
        Object.assign(wait, { end: at, status: payload.decision === "allow" ? "completed" : "aborted" });
      if (payload.by !== "user" && wait && at - wait.start < 50)
        waits.spans.splice(waits.spans.indexOf(wait), 1);
      if (payload.decision === "allow")
        known.lane = {
          key: message.id,
          kind: "tool",
          label: known.name,
          input: known.input,
          depth,
          spans: [{ message: known.call, start: at }],
        };
    } else if (payload.type === "subagent" && known?.lane) {
      known.lane.kind = "subagent";
      known.below = lanesOf(
        messages.filter(({ origin }) => origin?.[depth] === payload.session_id),
        depth + 1,
      );
    } else if (payload.type === "tool_call_output" && known) {
      // A call that was stopped while it waited has an output, but no decision.
      const span = known.lane?.spans[0] ?? waits.spans.find((wait) => wait.message === known.call);
      if (span && span.end === undefined) Object.assign(span, { end: at, status: payload.stop_reason });
    }
  }
  const perCall = [...calls.values()].flatMap(({ lane, below }) => (lane ? [lane, ...below] : []));
  return [requests, waits, ...perCall].filter((lane) => lane.spans.length > 0);
}

function close(lane: Lane, end: number, status: Status): void {
  Object.assign(lane.spans.at(-1) ?? {}, { end, status });
}

/** A few words about a message, for a list. */
export function summaryOf({ payload }: OmniMessage): string {
  if (payload.type === "tool_call") return ellipsize(`${payload.name} ${payload.arguments}`, 120);
  if (payload.type === "text" || payload.type === "thinking" || payload.type === "tool_call_output")
    return ellipsize(contentOf(payload), 120);
  if (payload.type === "approval_decision") return `${payload.decision} by ${payload.by}`;
  if (payload.type === "token_usage") return `${payload.request.total} tokens`;
  if (payload.type === "attachment") return payload.name;
  if ("status" in payload) return payload.status;
  if ("model_id" in payload) return payload.model_id;
  return "reason" in payload ? (payload.reason ?? "") : "";
}
