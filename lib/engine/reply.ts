import { randomBytes } from "node:crypto";
import { JsonScanner, parseJson, parseObject } from "@/lib/protocol/json";
import { LIMITS } from "@/lib/protocol/limits";
import type {
  Fidelity,
  FinishReason,
  LateFidelity,
  OmniMessage,
  PartialPayload,
  Status,
  Usage,
} from "@/lib/protocol/messages";
import { describeError, formatCount, headOf } from "@/lib/protocol/text";
import { usageOf } from "@/lib/protocol/usage";
import { estimateContext, estimatePreamble, estimateTokens } from "@/lib/trace/tokens";
import { consume } from "./abort";
import type { BlockStart, Clock, Fault, LlmEvent, LlmRequest, Ports } from "./ports";
import { Segment } from "./segment";

export type ReplyEnd =
  | { type: "finish"; reason: FinishReason; usage: Usage; estimated: boolean; late?: LateFidelity }
  | { type: "fault"; fault: Fault }
  | { type: "stopped" };

interface Block {
  segment: Segment;
  phase: "unshown" | "open" | "closed";
  fidelity?: Fidelity;
  /** For calls: finds the end of the arguments, and holds what came before their first `{`. */
  scanner?: JsonScanner;
  held: string;
}

export function statusOf(fault: Fault): Status {
  return fault.kind === "timeout" || fault.kind === "malformed" ? fault.kind : "failed";
}

export function backoffMs(fault: Fault, retriesSoFar: number): number {
  return Math.max(fault.retryAfterMs ?? 0, LIMITS.firstBackoffMs * 2 ** retriesSoFar);
}

/**
 * Reads one reply, and emits its partials and complete messages.
 * However the stream ends, no segment is left open.
 */
export async function readReply(
  { llm, clock }: Ports,
  request: LlmRequest,
  signal: AbortSignal,
  emit: (messages: OmniMessage[]) => void,
): Promise<ReplyEnd> {
  const reply = new Reply(clock, emit);
  const connection = new AbortController();
  let last: LlmEvent | undefined;
  try {
    const events = llm.streamGenerate(request, connection.signal)[Symbol.asyncIterator]();
    await consume(events, signal, (event) => {
      last = reply.take(event);
      return last !== undefined;
    });
  } catch (error) {
    last = { type: "fault", fault: { kind: "malformed", message: describeError(error) } };
  }
  if (last?.type !== "finish") connection.abort();

  if (last?.type === "finish") return reply.finish(last.reason, last.usage, request);
  if (!last && signal.aborted) {
    reply.cut("aborted");
    return { type: "stopped" };
  }
  const fault: Fault =
    last?.type === "fault" ? last.fault : { kind: "malformed", message: "The reply was cut short." };
  reply.cut(statusOf(fault));
  return { type: "fault", fault };
}

class Reply {
  private readonly blocks = new Map<number, Block>();
  private late: LateFidelity | undefined;
  private readonly calls = { whole: 0, broken: 0 };

  constructor(
    private readonly clock: Clock,
    private readonly emit: (messages: OmniMessage[]) => void,
  ) {}

  /** Returns the event that ends the reply, once there is one. */
  take(event: LlmEvent): LlmEvent | undefined {
    if (event.type === "finish" || event.type === "fault") return event;
    const block = event.block === undefined ? undefined : this.blocks.get(event.block);
    if (event.type === "fidelity") this.addFidelity(block, event.fidelity);
    else if (event.type === "open") {
      if (!block) this.open(event.block, event);
    } else if (block && block.phase !== "closed") {
      if (event.type === "delta") return this.append(block, event.piece);
      // An unfinished call waits for the finish reason, which says whether it was cut off.
      if (!block.scanner) this.close(block, "completed");
    }
    return undefined;
  }

  finish(reason: FinishReason, reported: Usage | undefined, request: LlmRequest): ReplyEnd {
    for (const block of this.unclosed()) {
      if (!block.scanner) this.close(block, "completed");
      else if (reason === "length") this.close(block, "malformed");
      else this.salvageCall(block);
    }
    const { whole, broken } = this.calls;
    if (broken > 0 && whole === 0 && reason !== "length") {
      const message = "The model wrote a tool call whose arguments aren't a JSON object.";
      return { type: "fault", fault: { kind: "malformed", message } };
    }
    const plain = reason === "stop" || reason === "tool_calls";
    return {
      type: "finish",
      reason: plain ? (whole > 0 ? "tool_calls" : "stop") : reason,
      usage: reported ?? this.estimateUsage(request),
      estimated: !reported,
      late: this.late,
    };
  }

  cut(status: Status): void {
    for (const block of this.unclosed()) this.close(block, status);
  }

  private unclosed(): Block[] {
    return [...this.blocks.values()].filter((block) => block.phase !== "closed");
  }

  private open(index: number, start: BlockStart): void {
    const segment = new Segment(startPayload(start), this.clock);
    const block: Block = { segment, phase: "unshown", held: "" };
    this.blocks.set(index, block);
    if (start.kind !== "tool_call") return;
    block.scanner = new JsonScanner();
    this.show(block, "");
  }

  private append(block: Block, piece: string): LlmEvent | undefined {
    const room = LIMITS.modelMessageChars - block.segment.length - block.held.length;
    const fitting = piece.length > room ? headOf(piece, room) : piece;
    if (block.scanner) this.appendArguments(block, block.scanner, fitting);
    else if (fitting) this.show(block, fitting);
    if (piece.length <= room) return undefined;
    const message = `The model's message passed the limit of ${formatCount(LIMITS.modelMessageChars)} characters.`;
    return { type: "fault", fault: { kind: "permanent", message } };
  }

  /** A call is complete as soon as its arguments form a whole object. */
  private appendArguments(block: Block, scanner: JsonScanner, piece: string): void {
    if (block.segment.length === 0 && (block.held.trim() || !piece.trimStart().startsWith("{"))) {
      block.held += piece;
      return;
    }
    const end = scanner.feed(piece);
    this.show(block, block.held + (end < 0 ? piece : piece.slice(0, end)));
    block.held = "";
    if (end >= 0) this.close(block, parseObject(block.segment.content) ? "completed" : "malformed");
  }

  /** No arguments and `null` mean `{}`, and some servers send the object as a JSON string. */
  private salvageCall(block: Block): void {
    const value = block.held.trim() ? parseJson(block.held) : null;
    const meant = value === null ? "{}" : typeof value === "string" ? value || "{}" : "";
    const isWhole = block.segment.length === 0 && parseObject(meant) !== undefined;
    if (isWhole) block.held = meant;
    this.close(block, isWhole ? "completed" : "malformed");
  }

  /** Text and thinking start with their first character, so that empty blocks leave no message. */
  private show(block: Block, piece: string): void {
    const start = block.phase === "unshown" ? [block.segment.start()] : [];
    block.phase = "open";
    const messages = [...start, ...block.segment.delta(piece)];
    if (messages.length > 0) this.emit(messages);
  }

  private close(block: Block, status: Status): void {
    if (block.phase === "open" || block.fidelity) {
      this.show(block, block.held);
      if (block.scanner) this.calls[status === "completed" ? "whole" : "broken"]++;
      this.emit(block.segment.close(status, block.fidelity));
    }
    block.phase = "closed";
  }

  private addFidelity(block: Block | undefined, fidelity: Fidelity): void {
    if (block && block.phase !== "closed") {
      block.fidelity = { ...block.fidelity, ...fidelity };
      return;
    }
    this.late ??= {};
    if (!block) this.late.reply = { ...this.late.reply, ...fidelity };
    else {
      const { id } = block.segment;
      const { messages } = this.late;
      this.late.messages = { ...messages, [id]: { ...messages?.[id], ...fidelity } };
    }
  }

  private estimateUsage(request: LlmRequest): Usage {
    const written = [...this.blocks.values()].map((block) => block.segment.content).join("");
    const input = estimatePreamble(request) + estimateContext(request.context);
    return usageOf({ input, output: estimateTokens(written) });
  }
}

function startPayload(start: BlockStart): PartialPayload {
  const event_type = "start";
  if (start.kind === "tool_call") {
    const tool_call_id = `call_${randomBytes(12).toString("hex")}`;
    return { type: "partial_tool_call", event_type, tool_call_id, name: start.name, arguments: "" };
  }
  if (start.kind === "text") return { type: "partial_text", event_type, role: "assistant", text: "" };
  return { type: "partial_thinking", event_type, thinking: "" };
}
