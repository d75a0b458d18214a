import fc from "fast-check";
import { createEngine } from "@/lib/engine/run";
import { usageOf } from "@/lib/protocol/usage";
import { prompt } from "./engine-rig";
import { MemoryLog } from "./memory-log";

/** A name that stands twice is called twice as often. */
const CALLED = ["auto", "auto", "ask", "ask", "refused", "unknown", "throws", "run_subagent", "run_subagent"];

const weighted = (...pairs) => fc.oneof(...pairs.map(([weight, arbitrary]) => ({ weight, arbitrary })));
const pieces = fc.array(fc.constantFrom("word ", " ", "\0", "\ud83d", "\ude00", "\x1b[0m", "語"), {
  maxLength: 3,
});

const block = weighted(
  [
    2,
    fc.record({
      kind: fc.constantFrom("text", "thinking"),
      pieces,
      closes: fc.boolean(),
      signed: fc.boolean(),
    }),
  ],
  [
    3,
    fc.record({
      kind: fc.constant("tool_call"),
      name: fc.constantFrom(...CALLED),
      whole: weighted([6, fc.constant(true)], [1, fc.constant(false)]),
    }),
  ],
);

const reply = fc.record({
  blocks: fc.array(block, { maxLength: 4 }),
  overlapping: fc.boolean(),
  ending: weighted(
    [12, fc.constant("stop")],
    [5, fc.constantFrom("length", "timeout", "malformed", "overflow", "permanent", "silence", "throws")],
  ),
  tokens: fc.constantFrom(0, 100, 100, 100, 900),
});

export const scenarios = fc.record({
  replies: fc.array(reply, { minLength: 1, maxLength: 14, size: "max" }),
  /** Picks what happens next whenever several things could. */
  choices: fc.array(fc.nat(11), { minLength: 1, maxLength: 40, size: "max" }),
  crashes: fc.uniqueArray(fc.integer({ min: 1, max: 50 }), { maxLength: 3 }),
  stopAt: fc.option(fc.nat(90), { freq: 2 }),
  steersAt: fc.uniqueArray(fc.nat(90), { maxLength: 2 }),
  compactBetween: fc.boolean(),
  maxTurns: fc.constantFrom(2, 100),
});

/**
 * Plays two tasks on the real engine. Every wait (a chunk, a commit, an answer, a backoff) is an
 * event that the scenario schedules. A crash drops all of them, and a new engine starts on the log.
 */
export async function simulate(scenario, { onRequest }) {
  const log = new MemoryLog();
  const world = { log, ran: [], ranUndecided: [], sent: [], crashes: 0 };
  const replies = [...scenario.replies];
  const waitingPrompts = [];
  let [step, commits, now] = [0, 0, 0];
  const choose = (count) => scenario.choices[step % scenario.choices.length] % count;
  const undelivered = (messages) =>
    messages.filter(({ id }) => !log.entries.some(({ message }) => message.id === id));

  async function live(prompts, stopper, options) {
    const due = [];
    let outcome: string | undefined;
    const turn = () => new Promise((resolve) => due.push(resolve));
    const ports = {
      clock: { now: () => now, sleep: (ms) => turn().then(() => (now += ms)) },
      trace: {
        read: (id) => turn().then(() => log.read(id)),
        async append(entries) {
          await turn();
          await log.append(entries);
          if (!scenario.crashes.includes(++commits)) return;
          outcome = "crashed";
          await new Promise(() => {});
        },
      },
      llm: {
        currentModel: () => ({ provider: "p", model_id: "m", effort: "low", context_window: 1000 }),
        streamGenerate(request) {
          onRequest(request, log);
          return eventsOf(
            replies.shift() ?? { blocks: [{ kind: "text", pieces: ["Done."] }], ending: "stop" },
            turn,
          );
        },
      },
      environment: {
        describe: async () => ({
          system_prompt: "Be brief.",
          tools: CALLED.map((name) => ({ name, description: "", parameters: {} })),
          workspace: "/w",
        }),
        findProblem: ({ name }) =>
          name === "unknown" ? { code: "unknown_tool", message: "There is no such tool." } : undefined,
        async *executeTool({ name, tool_call_id }) {
          const allowed = log.entries.some(
            ({ message: { payload } }) =>
              payload.tool_call_id === tool_call_id && payload.decision === "allow",
          );
          (allowed ? world.ran : world.ranUndecided).push(tool_call_id);
          for (const piece of ["out", "put"]) yield await turn().then(() => piece);
          if (name === "throws") throw new Error("It broke.");
          return { status: "completed" };
        },
      },
    };
    const run = createEngine("root", ports).run(undelivered(prompts), {
      policy: ({ name }) =>
        name === "ask" ? undefined : { decision: name === "refused" ? "deny" : "allow", by: "mode" },
      approve: () => turn().then(() => ({ decision: choose(3) ? "allow" : "deny", by: "user" })),
      takeSteers: () => turn().then(() => undelivered(waitingPrompts)),
      signal: stopper.signal,
      maxTurns: scenario.maxTurns,
      ...options,
    });
    const drain = async () => {
      for await (const _ of run);
      outcome = "ended";
    };
    const failure = drain().catch((error) => {
      outcome = "threw";
      return error;
    });

    while (true) {
      await new Promise(setImmediate);
      if (outcome === "threw") throw await failure;
      if (outcome) return outcome;
      if (due.length === 0 || step > 20_000) throw new Error("The engine is stuck.");
      now++;
      if (scenario.steersAt.includes(step)) waitingPrompts.push(prompt(`Steer ${step}`));
      if (step++ === scenario.stopAt) stopper.abort();
      else due.splice(choose(due.length), 1)[0]();
    }
  }

  async function task(prompts, options) {
    const stopper = new AbortController();
    world.sent.push(...prompts);
    let outcome = await live(prompts, stopper, options);
    for (; outcome === "crashed"; world.crashes++) outcome = await live(prompts, stopper, {});
  }

  await task([prompt("One")]);
  if (scenario.compactBetween) await task([], { compact: true });
  await task([prompt("Two")]);
  // A steer that no task took starts one, as it does in the server.
  while (undelivered(waitingPrompts).length > 0) await task(undelivered(waitingPrompts).slice(0, 1));
  world.sent = [...new Set([...world.sent, ...waitingPrompts])];
  return world;
}

async function* eventsOf({ blocks, overlapping, ending, tokens }, turn) {
  const lists = blocks.map(({ kind, name, pieces: said, whole, closes, signed }, index) => [
    { type: "open", block: index, kind, name },
    ...(said ?? ['{"prompt":', whole ? '"Child"}' : '"Chi']).map((piece) => ({
      type: "delta",
      block: index,
      piece,
    })),
    ...(closes ? [{ type: "close", block: index }] : []),
    ...(signed || name
      ? [{ type: "fidelity", block: index, fidelity: { signature: "signed", call_id: "reused" } }]
      : []),
  ]);
  const events = overlapping
    ? [0, 1, 2, 3, 4, 5].flatMap((position) => lists.flatMap((list) => list[position] ?? []))
    : lists.flat();
  for (const event of events) {
    if (event.type === "delta") await turn();
    yield event;
  }
  await turn();
  if (ending === "throws") throw new Error("The adapter broke.");
  if (ending === "stop" || ending === "length")
    yield { type: "finish", reason: ending, usage: tokens ? usageOf({ input: tokens }) : undefined };
  else if (ending !== "silence")
    yield { type: "fault", fault: { kind: ending, code: "provider_failed", message: "A fault." } };
}
