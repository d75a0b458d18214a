import { DATABASES, freshInstallation } from "@/lib/testing/databases";
import { markedSleep } from "@/lib/testing/machine";
import { COMPACTION, call } from "@/lib/testing/mock-provider";
import { SHORT_LEASE } from "@/lib/testing/server";
import { checkEventIds, checkOrder } from "@/lib/trace/order-checker";
import { payloads, poll } from "../support/api-client";
import { expect, never, test } from "../support/fixtures";

/** Streams words until the connection drops, so that a kill finds writes under way. */
async function babble(response) {
  for (let word = 0; !response.destroyed; word++) {
    response.write(`data: ${JSON.stringify({ choices: [{ delta: { content: `w${word} ` } }] })}\n\n`);
    await new Promise((next) => setTimeout(next, 2));
  }
}

for (const kind of DATABASES) {
  test(`kill -9 mid-text, mid-tool, mid-compaction and with a subagent's approval pending loses nothing, on ${kind}`, async ({
    spawnServer,
    provider,
  }) => {
    test.slow();
    const server = await spawnServer({
      ...(await freshInstallation(kind)),
      ...SHORT_LEASE,
      WEFT_SANDBOX: kind === "embedded" ? "auto" : "off",
    });
    const chat = await server.api.chat();
    const sleep = markedSleep();
    provider.script(
      "Survive",
      [babble],
      [
        call("exec_command", { cmd: `echo once >> runs; echo started-$((6*7)); ${sleep.command}` }),
        { tokens: 120_000 },
      ],
      [call("run_subagent", { prompt: "Child task" })],
      ["Finished."],
    );
    provider.script(COMPACTION, [never()]);
    provider.script(
      "Child task",
      [call("write_file", { file_path: "child", content: "x" })],
      ["Child done."],
    );
    const live = await chat.watch({ resumes: true });
    const crashAfter = async (text) => {
      await live.until(text);
      await server.stop("SIGKILL");
      await poll(sleep.isRunning).toBe(false);
      await server.restart();
    };

    await chat.send("Survive");
    await crashAfter("w50 ");
    await chat.approve();
    await poll(async () => payloads((await chat.history()).messages, "request_end").length).toBe(2);
    await poll(sleep.isRunning).toBe(true);
    await crashAfter("started-42");
    await poll(() => provider.requestsWith(COMPACTION).at(-1)?.messages[1].content).toContain("Survive");
    await crashAfter("compaction_begin");
    await poll(() => payloads(live.messages(), "request_end").length).toBe(4);
    await chat.send("Queued before the crash", { when_busy: "queue" });
    await chat.pending();
    await crashAfter("Child task");
    await chat.approve();

    const messages = await chat.idle();
    await poll(() => live.messages().at(-1).id).toBe(messages.at(-1).id);
    live.close();
    // The deltas that the client got add up to the stored messages, or the checker would say so.
    expect([...checkOrder(live.messages()), ...checkEventIds(live.ids())]).toEqual([]);
    expect(live.messages().filter(({ payload }) => !payload.event_type)).toEqual(
      messages.slice(1).filter(({ payload }) => payload.role !== "user"),
    );
    expect(payloads(messages, "text").map(({ text }) => text.slice(0, 9))).toEqual([
      "Survive",
      "w0 w1 w2 ",
      "Child don",
      "Finished.",
      "Queued be",
      "No script",
    ]);
    expect(payloads(messages, "tool_call_output")[0].output).toMatch(/^started-42\n.*outcome is unknown/);
    expect(payloads(messages, "compaction_end")[0].status).toBe("failed");
    expect(await chat.ok("GET", "/files/content?path=runs")).toBe("once\n");
  });
}

test("SIGTERM and Ctrl-C end the server with streams open, and the next start carries on unasked", async ({
  spawnServer,
  provider,
}) => {
  const server = await spawnServer(await freshInstallation("embedded"));
  const chat = await server.api.chat();
  await chat.send(provider.script("Terminate", ["One", never()], ["Two", never()], ["Finished."]));
  for (const [index, signal] of ["SIGTERM", "SIGINT"].entries()) {
    await poll(async () => (await chat.history()).partials.length).toBe(2);
    await chat.watch();
    expect(await server.stop(signal)).toBe(0);
    await server.restart();
    await poll(() => provider.requestsWith("Terminate").length).toBe(index + 2);
  }
  expect(payloads(await chat.idle(), "text").map(({ text }) => text)).toEqual([
    "Terminate",
    "One",
    "Two",
    "Finished.",
  ]);
});

test("the server works on when nobody reads its log any more", async ({ spawnServer, provider }) => {
  const server = await spawnServer(await freshInstallation("embedded"));
  const chat = await server.api.chat();
  await chat.send(provider.script("Unread", ["Half", never()], ["Finished."]));
  await poll(async () => (await chat.history()).partials.length).toBe(2);
  await server.stop();
  // Recovering the task is logged.
  const restarted = server.restart();
  server.process.stderr.destroy();
  await restarted;
  expect(payloads(await chat.idle(), "text").at(-1).text).toBe("Finished.");
});

test("a task that takes the server down again and again is given up", async ({ spawnServer, provider }) => {
  const server = await spawnServer(await freshInstallation("embedded"));
  const chat = await server.api.chat();
  await chat.send(provider.script("Poison", ...Array(9).fill([never()])));
  for (const crashes of [1, 2, 3, 4, 5]) {
    await poll(() => provider.requestsWith("Poison").length).toBe(crashes);
    await server.stop("SIGKILL");
    await server.restart();
  }
  expect((await chat.idle()).at(-1).payload.reason).toContain("given up");
  expect((await chat.run(provider.script("Antidote", ["Fine."]))).at(-1).payload.status).toBe("completed");
});
