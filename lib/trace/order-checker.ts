import { isPartial, isPrompt, type OmniMessage, type PartialPayload } from "@/lib/protocol/messages";
import { completeOf, contentOf } from "@/lib/protocol/segments";

export type Guarantee = "G1" | "G2" | "G3" | "G4" | "G5" | "G6" | "G7";

export interface Violation {
  guarantee: Guarantee;
  /** The offending message's position in the input; its length, for what is missing at the end. */
  index: number;
  problem: string;
}

type Report = (guarantee: Guarantee, problem: string) => void;

interface OpenCall {
  decision?: "allow" | "deny";
  hasOutput: boolean;
}

/** Follows the messages of one session, that is, of one `origin`. */
class SessionChecker {
  private readonly segments = new Map<string, { start: PartialPayload; content: string }>();
  /** The calls of the current turn, in call order. */
  private readonly calls = new Map<string, OpenCall>();
  private previous: OmniMessage | undefined;
  private open: "request" | "compaction" | undefined;

  constructor(private readonly report: Report) {}

  take(message: OmniMessage): void {
    this.checkFollows(message);
    if (isPartial(message)) this.takePartial(message.id, message.payload);
    else this.takeComplete(message);
    this.previous = message;
  }

  /** Nothing may be left open when a request or compaction begins or a task ends. */
  checkSettled(before: string): void {
    for (const id of this.segments.keys()) this.report("G1", `segment ${id} is open ${before}`);
    for (const [id, call] of this.calls) {
      if (!call.decision) this.report("G3", `call ${id} has no decision ${before}`);
      if (!call.hasOutput) this.report("G3", `call ${id} has no output ${before}`);
    }
    if (this.open) this.report("G5", `a ${this.open} has no end ${before}`);
    this.segments.clear();
    this.calls.clear();
    this.open = undefined;
  }

  private checkFollows(message: OmniMessage): void {
    const { previous } = this;
    if (!previous) return;
    if (isPartial(previous) && previous.payload.event_type === "stop") {
      if (message.id !== previous.id || isPartial(message)) {
        this.report("G1", `the stop of ${previous.id} isn't followed by its complete message`);
      }
    }
    const endsRequest = message.payload.type === "request_end";
    if (previous.payload.type === "token_usage" && this.open === "request" && !endsRequest) {
      this.report("G4", "token_usage isn't followed by request_end");
    }
  }

  private takePartial(id: string, payload: PartialPayload): void {
    const segment = this.segments.get(id);
    if (payload.event_type === "start") {
      if (segment) this.report("G1", `segment ${id} starts twice`);
      this.segments.set(id, { start: payload, content: contentOf(payload) });
      if (payload.type === "partial_tool_call_output") this.checkDecided(payload.tool_call_id);
      else this.checkInRequest(payload.type);
    } else if (segment) segment.content += contentOf(payload);
    else this.report("G1", `a ${payload.event_type} of ${id} comes outside its segment`);
  }

  private takeComplete(message: OmniMessage): void {
    const { payload } = message;
    this.closeSegment(message);
    switch (payload.type) {
      case "text":
        if (!isPrompt(message) && !payload.notice) this.checkInRequest("text");
        break;
      case "thinking":
        this.checkInRequest("thinking");
        break;
      case "tool_call":
        this.checkInRequest("tool_call");
        if (payload.stop_reason !== "completed") break;
        this.calls.set(payload.tool_call_id, { hasOutput: false });
        break;
      case "approval_decision":
        this.takeDecision(payload.tool_call_id, payload.decision);
        break;
      case "tool_call_output":
        this.takeOutput(payload.tool_call_id);
        break;
      case "request_begin":
      case "compaction_begin":
        this.checkSettled(`before ${payload.type}`);
        this.open = payload.type === "request_begin" ? "request" : "compaction";
        break;
      case "request_end":
        if (payload.status === "completed" && this.previous?.payload.type !== "token_usage") {
          this.report("G4", "a completed request_end doesn't follow token_usage");
        }
        this.end("request");
        break;
      case "compaction_end":
        this.end("compaction");
        break;
      case "abort":
        this.checkSettled("before abort");
        break;
    }
  }

  private closeSegment({ id, payload }: OmniMessage): void {
    const segment = this.segments.get(id);
    if (!segment) return;
    this.segments.delete(id);
    const { previous } = this;
    if (previous?.id !== id || !isPartial(previous) || previous.payload.event_type !== "stop") {
      this.report("G1", `${id} is complete without a stop right before it`);
    }
    const expected = completeOf(segment.start, segment.content, "completed");
    const actual = new Map(Object.entries(payload));
    const differs = Object.entries(expected).some(
      ([field, value]) => field !== "stop_reason" && actual.get(field) !== value,
    );
    if (differs) this.report("G1", `the deltas of ${id} don't add up to its complete message`);
  }

  private takeDecision(id: string, decision: "allow" | "deny"): void {
    const call = this.calls.get(id);
    if (!call) this.report("G2", `the decision on ${id} follows no complete call of this turn`);
    else if (call.decision) this.report("G3", `call ${id} has a second decision`);
    else {
      const firstUndecided = [...this.calls.values()].find((other) => !other.decision);
      if (firstUndecided !== call) this.report("G2", `call ${id} is decided out of call order`);
      call.decision = decision;
    }
  }

  private takeOutput(id: string): void {
    const call = this.calls.get(id);
    this.checkDecided(id);
    if (call?.hasOutput) this.report("G3", `call ${id} has a second output`);
    if (call) call.hasOutput = true;
  }

  private checkDecided(id: string): void {
    const call = this.calls.get(id);
    if (!call) this.report("G3", `the output for ${id} follows no complete call of this turn`);
    else if (!call.decision) this.report("G2", `call ${id} has output before its decision`);
  }

  private checkInRequest(type: string): void {
    if (!this.open) this.report("G5", `${type} belongs to no request`);
  }

  private end(what: "request" | "compaction"): void {
    if (this.open !== what) this.report("G5", `a ${what} ends that didn't begin`);
    this.open = undefined;
  }
}

/**
 * Names each guarantee that a stream, a history or a Trace breaks.
 * With `running`, the input may stop in the middle of a task.
 */
export function checkOrder(messages: OmniMessage[], { running = false } = {}): Violation[] {
  const violations: Violation[] = [];
  const sessions = new Map<string, SessionChecker>();
  const completeIds = new Set<string>();
  let index = 0;
  const report: Report = (guarantee, problem) => violations.push({ guarantee, index, problem });

  for (const message of messages) {
    if (completeIds.has(message.id)) report("G1", `id ${message.id} is used again`);
    if (!isPartial(message)) completeIds.add(message.id);
    const origin = message.origin?.join("/") ?? "";
    const session = sessions.get(origin) ?? new SessionChecker(report);
    sessions.set(origin, session);
    session.take(message);
    index++;
  }
  if (!running) for (const session of sessions.values()) session.checkSettled("at the end");
  return violations;
}

/** G6: a Trace is its session's complete messages in stream order, plus what only it holds. */
export function checkTrace(trace: OmniMessage[], stream: OmniMessage[]): Violation[] {
  const streamed = stream.filter((m) => !isPartial(m) && !m.origin?.length && !isTraceOnly(m));
  let compacting = false;
  let next = 0;
  for (const [index, message] of trace.entries()) {
    const { type } = message.payload;
    if (isPartial(message) || message.origin?.length) {
      return [{ guarantee: "G6", index, problem: `${message.id} doesn't belong in a Trace` }];
    }
    if (type === "compaction_begin" || type === "compaction_end") {
      compacting = type === "compaction_begin";
    }
    if (isTraceOnly(message) || (compacting && message.type === "model_msg")) continue;
    if (streamed[next++]?.id !== message.id) {
      return [{ guarantee: "G6", index, problem: `${message.id} is elsewhere in the stream` }];
    }
  }
  const missing = streamed[next];
  if (!missing) return [];
  return [{ guarantee: "G6", index: trace.length, problem: `the Trace lacks ${missing.id}` }];
}

function isTraceOnly(message: OmniMessage): boolean {
  return isPrompt(message) || message.type === "session_meta";
}

/** G7, as far as one connection shows it: SSE ids rise strictly. */
export function checkEventIds(ids: number[]): Violation[] {
  return ids.flatMap((id, index): Violation[] => {
    const before = ids[index - 1] ?? -1;
    if (id > before) return [];
    return [{ guarantee: "G7", index, problem: `SSE id ${id} follows ${before}` }];
  });
}
