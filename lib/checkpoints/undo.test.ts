import { execFileSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { boot } from "@/lib/server/boot";
import { loadConfig } from "@/lib/server/config/config";
import { DATABASES, freshInstallation } from "@/lib/testing/databases";
import { scratchFolder, simulationRuns } from "@/lib/testing/machine";
import { call, startProvider } from "@/lib/testing/mock-provider";
import { asOperator } from "@/lib/testing/runtime";
import { snapshot } from "@/lib/testing/trees";
import { applyChanges } from "./apply";
import { compare } from "./compare";
import { Objects } from "./objects";
import { treeOf, walk } from "./scan";

// Few names, so that changes meet. The last is a byte that isn't UTF-8.
const name = fc.constantFrom("a", "b", "a", "b", ".env", "'-x y\n'", "é", "$'\\xff'");
const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => `./${names.join("/")}`);
const parentOf = (child) => child.replace(/\/[^/]*$/, "");

/** Shell commands. Links lead nowhere or within the workspace, so that none of them writes outside it. */
const shellStep = fc.oneof(
  {
    weight: 4,
    arbitrary: fc
      .tuple(path, fc.nat(999))
      .map(([to, text]) => `mkdir -p ${parentOf(to)}; printf '${text}\\0\\n' > ${to}`),
  },
  path.map((to) => `rm -rf ${to}`),
  path.map((to) => `mkdir -p ${to}`),
  fc.tuple(path, fc.constantFrom("700", "755", "750")).map(([to, mode]) => `chmod ${mode} ${to}`),
  fc.tuple(path, name).map(([to, target]) => `rm -rf ${to}; ln -s ${target} ${to}`),
  fc.tuple(path, path).map(([from, to]) => `mv -T ${from} ${to}`),
);
const script = fc.array(shellStep, { minLength: 1, maxLength: 4 }).map((steps) => steps.join("; "));
const shell = (root, commands) =>
  execFileSync("bash", ["-c", `${commands}; true`], { cwd: root, stdio: "ignore" });

const toolCall = fc.oneof(
  script.map((cmd) => call("exec_command", { cmd })),
  fc
    .tuple(fc.array(fc.constantFrom("a", "b", "é"), { minLength: 1, maxLength: 3 }), fc.nat(999))
    .map(([names, text]) => call("write_file", { file_path: names.join("/"), content: `${text}\n` })),
);
const scenarios = fc.record({
  start: fc.array(script, { minLength: 3, maxLength: 3 }),
  tasks: fc.array(
    fc.record({
      calls: fc.array(toolCall, { minLength: 1, maxLength: 3 }),
      crashesAfter: fc.option(script, { freq: 2, nil: undefined }),
      outsider: fc.option(script, { freq: 2, nil: undefined }),
    }),
    { minLength: 1, maxLength: 3 },
  ),
  undone: fc.nat(2),
});

const differing = (a, b) =>
  [...new Set([...Object.keys(a), ...Object.keys(b)])].filter((key) => a[key] !== b[key]);

test("an undo brings back the earlier tree, a redo the later one, and without force no outsider's change is lost", {
  timeout: 0,
}, async () => {
  const provider = await startProvider();
  const variables = {
    ...(await freshInstallation(DATABASES.at(-1))),
    OPENAI_BASE_URL: provider.url,
    WEFT_MODEL: "m",
    WEFT_SANDBOX: "off",
    WEFT_LOG_LEVEL: "error",
  };
  const config = loadConfig(variables, join(scratchFolder(), ".env"));
  let weft = await boot(config);
  onTestFinished(() => weft.close().then(provider.close));
  const seen = new Set();

  for (const [run, { start, tasks, undone }] of fc.sample(scenarios, simulationRuns(8)).entries()) {
    const root = scratchFolder();
    shell(root, start.join("; "));
    const { id } = await asOperator(weft).create({
      workspace: root,
      approval_mode: "allow-all",
      title: "Chat",
    });
    const history = [];
    for (const [index, { calls, crashesAfter, outsider }] of tasks.entries()) {
      const before = snapshot(root);
      const mark = join(scratchFolder(), "reached");
      const crashes = crashesAfter && run % 3 === 0;
      const last = crashes
        ? [call("exec_command", { cmd: `${crashesAfter}; touch ${mark}; sleep 60` })]
        : ["Done."];
      await asOperator(weft).submit(id, {
        id: `${index}`,
        input: [{ type: "text", text: provider.script(`Task ${run}.${index}.`, calls, last) }],
      });
      if (crashes) {
        await expect.poll(() => existsSync(mark)).toBe(true);
        await weft.close();
        weft = await boot(config);
        seen.add("crash");
      }
      await expect.poll(async () => (await asOperator(weft).read(id)).session.state).toBe("idle");
      const after = snapshot(root);
      if (outsider) shell(root, outsider);
      history.push({ before, after, later: snapshot(root) });
    }

    const from = undone % tasks.length;
    const latest = snapshot(root);
    const byOutsider = new Map(
      history
        .slice(from)
        .flatMap(({ after, later }) => differing(after, later).map((key) => [key, later[key]])),
    );
    const byChat = new Set(history.slice(from).flatMap(({ before, after }) => differing(before, after)));
    const undo = (more) => asOperator(weft).undo(id, { task_id: `${from}`, ...more });
    const preview = await undo({ dry_run: true });
    expect(snapshot(root)).toEqual(latest);

    let result = await undo().catch((error) => error);
    const isRefused = result instanceof Error;
    expect([isRefused, isRefused && result.code], `run ${run}`).toEqual(
      preview.changes.some(({ conflict }) => conflict) ? [true, "conflict"] : [false, false],
    );
    if (isRefused) {
      expect([snapshot(root), byOutsider.size > 0]).toEqual([latest, true]);
      result = await undo({ force: true });
    }
    const now = snapshot(root);
    // Putting a file back takes the folders above it, whoever removed them.
    const lost = differing(latest, now).filter(
      (key) =>
        byOutsider.has(key) &&
        now[key] !== byOutsider.get(key) &&
        !(latest[key] === undefined && now[key].startsWith("folder")),
    );
    if (!isRefused) expect(lost, `run ${run}`).toEqual([]);
    if (byOutsider.size === 0) expect(now, `run ${run}`).toEqual(history[from].before);
    const isInTheWay = (key) =>
      [...byChat].some((own) => own.startsWith(`${key}/`) || key.startsWith(`${own}/`));
    expect(differing(latest, now).filter((key) => !byChat.has(key) && !isInTheWay(key))).toEqual([]);
    seen.add(isRefused ? "forced" : byOutsider.size > 0 ? "beside an outsider" : "alone");

    if (result.undo_id) await asOperator(weft).redo(id, { undo_id: result.undo_id });
    expect(snapshot(root), `run ${run}`).toEqual(latest);
    await weft.chats.delete(id);
  }
  expect([...seen].sort()).toEqual(["alone", "beside an outsider", "crash", "forced"]);
});

test("an undo that is cut off at any file completes when it is run again", () => {
  let cuts = 0;
  const property = fc.property(
    fc.array(script, { minLength: 4, maxLength: 4 }),
    fc.nat(2),
    ([first, second, ...later], cutAt) => {
      const [root, objects] = [scratchFolder(), new Objects(scratchFolder())];
      const reader = { maxBytes: 1000, keep: (bytes) => objects.put(bytes) };
      const scan = () => treeOf(root, walk({ root, hidden: [] }, undefined), undefined, reader);
      shell(root, `${first}; ${second}`);
      const [wanted, before] = [snapshot(root), scan()];
      shell(root, `${later.join("; ")}; find . -type f -exec sh -c 'echo more >> "$1"' - {} ';'`);
      const { changes } = compare(scan(), before);

      let reads = 0;
      const dying = { read: (hash) => (reads++ < cutAt ? objects.read(hash) : expect.unreachable()) };
      try {
        applyChanges(dying, root, changes);
      } catch {
        cuts++;
      }
      expect([applyChanges(objects, root, changes), snapshot(root)]).toEqual([[], wanted]);
      for (const folder of [root, objects.folder]) rmSync(folder, { recursive: true });
    },
  );
  fc.assert(property, simulationRuns(60));
  expect(cuts).toBeGreaterThan(10);
});
