import { expect, test } from "vitest";
import { chatIn, exec } from "@/lib/testing/chats";
import { call } from "@/lib/testing/mock-provider";
import { bootWithProvider } from "@/lib/testing/runtime";

test("the middle of a long output stays in a file that the model and the card can read", async () => {
  const running = await bootWithProvider();
  const chat = await chatIn(running, {});
  await chat.run([exec("seq 40000 | sed 's/^20000$/FAILED here/'")], [exec("echo short")]);
  const [long, short] = await chat.outputs();
  expect([long.output.includes("FAILED"), short.kept_output]).toEqual([false, undefined]);
  const [, file_path] = /The whole output is in (\S+)\. /.exec(long.output);
  await chat.run([
    exec(`grep -n FAILED ${file_path}`),
    call("read_file", { file_path, offset: 20_000, limit: 1 }),
  ]);
  expect((await chat.outputs()).slice(2).map(({ output }) => output.split("\n")[0])).toEqual([
    "20000:FAILED here",
    "20000\tFAILED here",
  ]);
  const kept = () => running.weft.files.keptOutput(chat.id, long.kept_output.name);
  expect((await (await kept()).text()).split("\n")).toHaveLength(40_001);

  await chat.run([exec(`ln -sf /etc/passwd ${file_path}`)]);
  await expect(kept()).rejects.toThrow("no longer kept");
});

test("a file tool waits for the command before it in the same turn", async () => {
  const chat = await chatIn(await bootWithProvider(), {});
  await chat.run([exec("sleep 0.3; echo made > a.txt"), call("read_file", { file_path: "a.txt" })]);
  expect((await chat.outputs()).at(-1).output).toBe("1\tmade\n");
});

test("job_output waits for a pattern or for the end, and says when it waited in vain", async () => {
  const running = await bootWithProvider();
  const chat = await chatIn(running, {});
  const steps =
    "for step in one two; do until [ -e $step ]; do echo waiting; sleep 0.05; done; echo $step done; done";
  await chat.run([exec(steps, { background: true })]);
  const [, job_id] = /job (\w+)/i.exec((await chat.outputs())[0].output);
  await chat.run(
    [call("job_output", { job_id, until: "never", wait_ms: 100 })],
    [call("job_output", { job_id, until: "^one d" }), exec("sleep 0.3; touch one")],
    [call("job_output", { job_id, until: "end" }), exec("sleep 0.3; touch two")],
  );
  const [inVain, matched, ended] = (await chat.outputs())
    .slice(1)
    .filter(({ output }) => output.includes("waiting"));
  expect(inVain.output).toContain("Waited 0.1 s in vain");
  expect(matched.output).toMatch(/one done(?![\s\S]*two done)/);
  expect(ended).toMatchObject({ job: { state: "ended" }, output: expect.stringContaining("two done") });
});
