import { expect } from "vitest";
import { createEngine } from "@/lib/engine/run";
import { createMessage } from "@/lib/protocol/messages";
import { usageOf } from "@/lib/protocol/usage";
import { checkOrder, checkTrace } from "@/lib/trace/order-checker";
import { MemoryLog } from "./memory-log";

export const ALLOW = { decision: "allow", by: "mode" };
export const never = () => new Promise(() => {});
export const prompt = (text) => createMessage({ type: "text", role: "user", text, stop_reason: "completed" });
export const fault = (kind, more) => ({
  type: "fault",
  fault: { kind, code: "provider_failed", message: `A ${kind} fault.`, ...more },
});
export const finish = (reason, tokens = 100) => ({
  type: "finish",
  reason,
  usage: usageOf({ input: tokens }),
});
export const payloads = (messages, type) =>
  messages.map(({ payload }) => payload).filter((payload) => payload.type === type);

/** A stream's complete messages in short, such as `request_end:timeout`. */
export function outline(messages) {
  return messages
    .filter(({ payload }) => !payload.event_type)
    .map(({ payload, origin = [] }) => {
      const detail =
        payload.status ??
        payload.decision ??
        (payload.stop_reason === "completed" ? "" : payload.stop_reason);
      return ">".repeat(origin.length) + [payload.type, detail].filter(Boolean).join(":");
    });
}

/** Moves as in the mock provider's scripts, and the port's own events as they are. */
async function* eventsOf(moves) {
  for (const [block, move] of moves.entries()) {
    if (move instanceof Promise) await move;
    else if (move.type) yield move;
    else {
      const kind = move.call ? "tool_call" : move.think ? "thinking" : "text";
      const input = typeof move.input === "string" ? move.input : JSON.stringify(move.input ?? {});
      yield { type: "open", block, kind, name: move.call };
      yield { type: "delta", block, piece: move.call ? input : (move.think ?? move.open ?? move) };
      if (!move.open) yield { type: "close", block };
    }
  }
  yield finish("stop");
}

/** The real engine on scripted ports. `replies` is one list, or lists by a session's first prompt. */
export function engineRig({ replies = [], tools = {}, llm, window = 100_000, log = new MemoryLog() }) {
  const rig = { log, requests: [], started: [], sleeps: [], stream: [], systemPrompt: "Be brief." };
  const ports = {
    trace: log,
    clock: { now: () => 0, sleep: async (ms) => void rig.sleeps.push(ms) },
    llm: {
      currentModel: () => ({ provider: "p", model_id: "m", effort: null, context_window: window }),
      streamGenerate(request, signal) {
        rig.requests.push(request);
        if (llm) return llm(request, signal);
        const list = Array.isArray(replies)
          ? replies
          : replies[payloads(log.trace(request.session_id), "text")[0].text];
        return eventsOf(list.shift() ?? ["Done."]);
      },
    },
    environment: {
      describe: async () => ({
        system_prompt: rig.systemPrompt,
        tools: ["run_subagent", "read", "ask", "slow"].map((name) => ({
          name,
          description: "",
          parameters: { type: "object" },
        })),
        workspace: "/w",
      }),
      findProblem: ({ name }) =>
        name === "unknown" ? { code: "unknown_tool", message: "There is no such tool." } : undefined,
      async *executeTool(call, signal) {
        rig.started.push(call.name);
        yield* tools[call.name]?.(signal) ?? [`${call.name} ran`];
        return { status: "completed" };
      },
    },
  };

  rig.stopper = new AbortController();
  rig.ports = ports;
  rig.run = async (text, options = {}) => {
    const from = rig.stream.length;
    rig.stopper = new AbortController();
    const all = { policy: () => ALLOW, approve: never, signal: rig.stopper.signal, ...options };
    for await (const message of createEngine("root", ports).run(text ? [prompt(text)] : [], all))
      rig.stream.push(message);
    expect(checkOrder(log.seenBy("run"))).toEqual([]);
    expect(checkTrace(log.trace(), log.seenBy("run"))).toEqual([]);
    return rig.stream.slice(from);
  };
  rig.until = (type, count = 1) =>
    expect.poll(() => payloads(rig.stream, type).length, { interval: 1 }).toBeGreaterThanOrEqual(count);
  /** The last request's context, one string for each piece. */
  rig.lastContext = () =>
    rig.requests
      .at(-1)
      .context.flatMap((item) =>
        (item.role === "user" ? [item.content] : [...item.parts, ...item.outputs]).map(
          (part) => part.text ?? part.thinking ?? part.output ?? part.name,
        ),
      );
  return rig;
}
