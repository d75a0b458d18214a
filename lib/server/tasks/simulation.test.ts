import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import postgres from "postgres";
import { expect, onTestFinished, test } from "vitest";
import { freshInstallation } from "@/lib/testing/databases";
import { payloads } from "@/lib/testing/engine-rig";
import { startInstance } from "@/lib/testing/instance";
import { simulationRuns } from "@/lib/testing/machine";
import { call, startProvider } from "@/lib/testing/mock-provider";
import { HAS_POSTGRES } from "@/lib/testing/postgres";
import { asOperator } from "@/lib/testing/runtime";
import { checkOrder } from "@/lib/trace/order-checker";

const { numRuns, seed } = simulationRuns(16);

const ACTIONS =
  "steer queue queue allow allow allow deny remember stop mode compact takeBack crash partition handOver".split(
    " ",
  );
const scenarios = fc.record({
  replies: fc.array(
    fc.array(fc.constantFrom("text", "wait", "command", "command", "child"), { maxLength: 3 }),
    { minLength: 12, maxLength: 12 },
  ),
  steps: fc.array(
    fc.record({ action: fc.constantFrom(...ACTIONS), through: fc.nat(1), afterMs: fc.nat(60) }),
    { minLength: 12, maxLength: 12 },
  ),
});

function repliesOf({ replies }) {
  let commands = 0;
  const moves = {
    text: () => "Words. ",
    wait: () => () => sleep(30),
    command: () => call("exec_command", { cmd: `sh -c 'echo ${++commands} >> ran; sleep 0.03'` }),
    child: () => call("run_subagent", { prompt: "Simulated child", description: "Child" }),
  };
  return replies.map((reply) => ["So. ", ...reply.map((move) => moves[move]())]);
}

/** Plays one chat. The seed fixes what people and instances do; the machine decides how that interleaves. */
async function play(scenario, { instances, start, sql, provider, ending }) {
  provider.script("Simulated", ...repliesOf(scenario));
  const { id, workspace } = await asOperator(instances[0].weft).create({
    title: "Chat",
    approval_mode: "always-ask",
  });
  const history = async () => (await instances[0].weft.records.history(id, {})).json();
  const accepted = { prompts: new Set(), answers: new Map() };
  const send = async (holder, when_busy) => {
    const text = `Simulated ${crypto.randomUUID()}`;
    await holder.submit(id, { id: text, input: [{ type: "text", text }], when_busy });
    accepted.prompts.add(text);
  };
  const answer = async (holder, decision, remember) => {
    await expect
      .poll(history, { timeout: 30_000 })
      .toSatisfy(({ approvals, state }) => approvals[0] || state === "idle");
    for (const { tool_call } of (await history()).approvals) {
      await holder.answer(id, tool_call.payload.tool_call_id, { decision, remember });
      accepted.answers.set(tool_call.payload.tool_call_id, decision);
    }
  };
  const replaceHolder = async (end) => {
    const [{ holder }] = await sql`select holder from logs where root_id = ${id}`;
    const index = instances.findIndex((instance) => instance.id === holder);
    if (index >= 0) await end(instances[index], index);
  };
  const expire = async (instance) => {
    await sql`update instances set expires_at = now() where id = ${instance.id}`;
    await sql`notify weft, 'test all:'`;
  };
  const actions = {
    steer: (holder) => send(holder, "steer"),
    queue: (holder) => send(holder, "queue"),
    allow: (holder) => answer(holder, "allow"),
    deny: (holder) => answer(holder, "deny"),
    remember: (holder) => answer(holder, "allow", "session"),
    stop: (holder) => holder.stop(id),
    mode: (holder) => holder.update(id, { approval_mode: "allow-all" }),
    compact: (holder) => holder.compact(id),
    async takeBack(holder) {
      const [prompt] = (await holder.read(id)).waiting_prompts;
      if (prompt) accepted.prompts.delete((await holder.takeBack(id, prompt.id)).id);
    },
    crash: () =>
      replaceHolder(async (instance, index) => {
        ending.push(instance.crash());
        await expire(instance);
        instances[index] = await start();
      }),
    partition: () =>
      replaceHolder(async (instance) => {
        instance.hold();
        // A transaction that is held up keeps its locks, so the expiry may have to wait for the release.
        const expired = expire(instance);
        await sleep(80);
        instance.release();
        await expired;
      }),
    handOver: () =>
      replaceHolder(async (instance, index) => {
        await instance.close();
        instances[index] = await start();
      }),
  };
  const unlessRefused = (error) => expect(error).toMatchObject({ name: "Refused" });

  await send(asOperator(instances[0].weft));
  for (const { action, through, afterMs } of scenario.steps) {
    await sleep(afterMs);
    await actions[action](asOperator(instances[through].weft)).catch(unlessRefused);
  }
  const settled = async () => {
    await answer(asOperator(instances[1].weft), "allow").catch(unlessRefused);
    return (await history()).state;
  };
  await expect.poll(settled, { timeout: 30_000 }).toBe("idle");
  const ran = existsSync(join(workspace, "ran"))
    ? readFileSync(join(workspace, "ran"), "utf8").trim().split("\n")
    : [];
  return { id, accepted, ran, ...(await history()), ...(await asOperator(instances[1].weft).read(id)) };
}

test.runIf(HAS_POSTGRES)(
  "two instances that crash, lose the database and hand over lose nothing and repeat nothing",
  { timeout: 0 },
  async () => {
    const provider = await startProvider();
    const variables = {
      ...(await freshInstallation("PostgreSQL")),
      OPENAI_BASE_URL: provider.url,
      WEFT_MODEL: "m",
      WEFT_SANDBOX: "off",
      WEFT_LOG_LEVEL: "error",
    };
    const start = () => startInstance(variables);
    const world = {
      instances: [await start(), await start()],
      start,
      provider,
      sql: postgres(variables.DATABASE_URL),
      ending: [],
    };
    onTestFinished(async () => {
      await Promise.all([...world.ending, ...world.instances.map(({ close }) => close()), world.sql.end()]);
      provider.close();
    });

    const seen = new Set();
    for (const scenario of fc.sample(scenarios, { numRuns, seed })) {
      const { id, accepted, ran, messages, waiting_prompts } = await play(scenario, world);
      expect(checkOrder(messages)).toEqual([]);
      const delivered = payloads(messages, "text").flatMap(({ role, text }) => (role === "user" ? text : []));
      expect([...delivered, ...waiting_prompts.map((prompt) => prompt.id)].sort()).toEqual(
        [...accepted.prompts].sort(),
      );
      expect(
        await world.sql`select type, status from directives where root_id = ${id} and status in ('waiting', 'taken')`,
      ).toHaveLength(0);

      const decisions = new Map(
        payloads(messages, "approval_decision").map((decision) => [decision.tool_call_id, decision]),
      );
      for (const [toolCallId, decision] of accepted.answers)
        if (decisions.get(toolCallId).by !== "engine")
          expect(decisions.get(toolCallId)).toMatchObject({ decision, by: "user" });
      const allowed = payloads(messages, "tool_call")
        .filter(({ tool_call_id }) => decisions.get(tool_call_id)?.decision === "allow")
        .map((allowedCall) => /echo (\d+)/.exec(allowedCall.arguments)?.[1]);
      expect(ran).toEqual([...new Set(ran)].filter((number) => allowed.includes(number)));
      for (const { payload } of messages) seen.add(payload.code ?? payload.by);
    }
    expect([...seen]).toEqual(expect.arrayContaining(["stopped", "denied_by_user", "user", "mode"]));
    expect(world.ending.length).toBeGreaterThan(0);
  },
);
