import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { boot } from "@/lib/server/boot";
import { chatWithId, exec } from "@/lib/testing/chats";
import { scratchFolder, simulationRuns } from "@/lib/testing/machine";
import { asOperator, startRuntime } from "@/lib/testing/runtime";
import { mergedByGit, read } from "@/lib/testing/texts";
import { writeFiles } from "@/lib/testing/tool-rig";

// The model is a base for each chat and `git merge-file`. Every line that anyone writes has a word of its own.

const NAMES = ["a.txt", "b.txt", "c.bin"];
const BESIDE = ".from-project";
const KEEP_BOTH = `for f in *${BESIDE}; do [ -e "$f" ] && cat "$f" >> "\${f%%${BESIDE}*}" && rm "$f"; done; sed -i '/^[<=>]\\{7\\}/d' *.txt`;

const weighted = (weights) =>
  fc.oneof(...Object.entries(weights).map(([value, weight]) => ({ weight, arbitrary: fc.constant(value) })));
const moves = fc.array(
  fc.record({
    kind: weighted({ edit: 7, outsider: 3, apply: 5, update: 2, unapply: 3, undo: 2, drop: 1 }),
    who: fc.nat(2),
    name: weighted({ "a.txt": 5, "b.txt": 2, "c.bin": 1 }),
    how: weighted({ insert: 8, replace: 3, remove: 1 }),
    at: fc.nat(99),
    crashes: weighted({ "": 6, yes: 1 }),
  }),
  { minLength: 36, maxLength: 36 },
);

const filesIn = (root) => Object.fromEntries(readdirSync(root).map((name) => [name, read(root, name)]));
const wordsIn = (...texts) => texts.flatMap((text) => text?.match(/word\d+\b/g) ?? []);
const isUnresolved = (files) => /<<<<<<<|from-project/.test(JSON.stringify(files));

/** The files that merge cleanly, and the names of those that clash. */
function merge(ours, base, theirs) {
  const [files, clashes] = [{ ...ours }, []];
  for (const name of new Set([...Object.keys(base), ...Object.keys(theirs)])) {
    const sides = { ours: ours[name], base: base[name], theirs: theirs[name] };
    if (sides.theirs === sides.base || sides.theirs === sides.ours) continue;
    const isText = Object.values(sides).every((text) => text !== undefined && !text.includes("\0"));
    const text = sides.ours === sides.base ? sides.theirs : isText ? (mergedByGit(sides) ?? null) : null;
    if (text === null) clashes.push(name);
    else if (text === undefined) delete files[name];
    else files[name] = text;
  }
  return { files, clashes: clashes.sort() };
}

test("chats, an outsider, Apply, Update, Unapply, undo and crashes merge as git does and lose no line", {
  timeout: 0,
}, async () => {
  const running = await startRuntime({ WEFT_SANDBOX: "off", WEFT_LOG_LEVEL: "silent" });
  onTestFinished(() => running.weft.close().then(running.provider.close));
  const me = () => asOperator(running.weft);
  const seen = new Set();

  for (const [run, steps] of fc.sample(moves, simulationRuns(3)).entries()) {
    let count = 0;
    const living = new Set();
    const newLine = () => living.add(`word${++count}`) && `word${count}\n`;
    const text = () => Array.from({ length: 12 }, newLine).join("");
    const project = writeFiles(scratchFolder(), {
      "a.txt": text(),
      "b.txt": text(),
      "c.bin": `\0${newLine()}`,
    });
    const chats = [];
    for (const title of ["One", "Two", "Three"]) {
      const { id, copy } = await me().create({
        workspace: project,
        isolation: "copy",
        approval_mode: "allow-all",
        title,
      });
      chats.push({ id, root: copy.path, base: undefined, applies: [], calls: [] });
    }

    /** Only what is overwritten on purpose stops being owed. */
    function changed(files, { name, how, at }) {
      const lines = files[name]?.match(/.*\n/g) ?? [];
      const index = at % (lines.length + 1);
      const gone =
        how === "remove" ? lines.splice(0) : lines.splice(index, how === "replace" ? 1 : 0, newLine());
      for (const word of wordsIn(...gone)) living.delete(word);
      return how === "remove"
        ? undefined
        : (name === "c.bin" ? "\0" : "") + lines.join("").replaceAll("\0", "");
    }

    async function work(chat, cmd) {
      chat.base ??= filesIn(project);
      await chatWithId(running, chat.id).run([exec(`${cmd}; true`)]);
    }

    /** Returns the transfer's message, or why it was refused. After a crash, there may be neither. */
    async function transfer(chat, ask, { crashes, at } = {}) {
      const before = (await chatWithId(running, chat.id).payloads("transfer")).length;
      const asked = ask().then(
        () => undefined,
        (error) => error,
      );
      if (crashes) {
        await sleep(at / 2);
        await running.weft.close();
        running.weft = await boot(running.weft.services.config);
        await chatWithId(running, chat.id).idle();
        seen.add("crash");
      }
      const refusal = crashes ? undefined : await asked;
      return { refusal, done: (await chatWithId(running, chat.id).payloads("transfer"))[before] };
    }

    /** Holds a transfer into the project against the model. */
    async function intoProject(chat, action, ask, { files, clashes }, step) {
      const before = filesIn(project);
      const isIdle = JSON.stringify(files) === JSON.stringify(before);
      const { refusal, done } = await transfer(chat, ask, isIdle ? {} : step);
      const isDone = clashes.length === 0 && (isIdle || !step?.crashes || done !== undefined);
      expect(filesIn(project), `run ${run}: ${action}`).toEqual(isDone ? files : before);
      if (isIdle || !step?.crashes)
        expect(refusal && [refusal.code, ...(refusal.details?.paths ?? [])].sort(), `run ${run}`).toEqual(
          isDone ? undefined : ["conflict", ...clashes].sort(),
        );
      seen.add(`${action} ${isDone ? "merged" : clashes.length > 0 ? "clashed" : "merged"}`);
      return isDone && { id: done?.apply_id, before, after: files };
    }

    const actions = {
      outsider(_, step) {
        const content = changed(filesIn(project), step);
        if (content === undefined) rmSync(join(project, step.name), { force: true });
        else writeFiles(project, { [step.name]: content });
      },
      async edit(chat, step) {
        const before = filesIn(chat.base ? chat.root : project);
        const content = changed(before, step);
        await work(
          chat,
          content === undefined ? `rm ${step.name}` : `echo ${btoa(content)} | base64 -d > ${step.name}`,
        );
        const { tool_call_id, changes } = (await chatWithId(running, chat.id).outputs()).at(-1);
        if (changes?.length) chat.calls.push({ tool_call_id, before, after: filesIn(chat.root) });
      },
      async undo(chat, { at }) {
        const [call] = chat.calls.splice(at % chat.calls.length, 1);
        if (!call) return;
        const now = filesIn(chat.root);
        const { files, clashes } = merge(now, call.after, call.before);
        const code = await me()
          .undo(chat.id, { tool_call_id: call.tool_call_id })
          .then(
            () => undefined,
            (error) => error.code,
          );
        expect([code, filesIn(chat.root)], `run ${run}`).toEqual(
          clashes.length > 0 ? ["conflict", now] : [undefined, files],
        );
        const earlier = wordsIn(...Object.values(call.before));
        if (!code)
          for (const word of wordsIn(...Object.values(call.after)))
            if (!earlier.includes(word)) living.delete(word);
        seen.add(code ? "undo clashed" : "undo merged");
      },
      async apply(chat, step) {
        if (!chat.base) return;
        const own = filesIn(chat.root);
        const expected = merge(filesIn(project), chat.base, own);
        const applied = await intoProject(chat, "apply", () => me().apply(chat.id), expected, step);
        if (applied?.id) chat.applies.push({ ...applied, bases: [chat.base, own] });
        if (applied) chat.base = own;
      },
      async unapply(chat, step) {
        const applied = chat.applies.at(step.at % chat.applies.length);
        if (!applied) return;
        const expected = merge(filesIn(project), applied.after, applied.before);
        const ask = () => me().unapply(chat.id, { apply_id: applied.id });
        if (!(await intoProject(chat, "unapply", ask, expected, step))) return;
        chat.applies = chat.applies.filter((other) => other !== applied);
        const { files, clashes } = merge(chat.base, applied.bases[1], applied.bases[0]);
        chat.base = {
          ...files,
          ...Object.fromEntries(clashes.map((name) => [name, applied.bases[0][name]])),
        };
      },
      async update(chat, step) {
        if (!chat.base) return;
        const [before, theirs] = [filesIn(chat.root), filesIn(project)];
        const { files, clashes } = merge(before, chat.base, theirs);
        const ask = () => me().updateCopy(chat.id);
        await transfer(chat, ask, step);
        if (step?.crashes) await ask();
        const after = filesIn(chat.root);
        for (const name of NAMES.filter((each) => !clashes.includes(each)))
          expect(after[name], `run ${run}`).toBe(files[name]);
        expect([filesIn(project), isUnresolved(after)], `run ${run}`).toEqual([theirs, clashes.length > 0]);
        chat.base = theirs;
        seen.add(clashes.length > 0 ? "update clashed" : "update merged");
        if (clashes.length === 0) return;
        await expect(me().apply(chat.id)).rejects.toMatchObject({ code: "conflict" });
        await work(chat, KEEP_BOTH);
      },
      async drop() {
        const made = chats.filter(({ base }) => base);
        const before = made.map(({ root }) => filesIn(root));
        await running.weft.copies.tidy(Date.now() + 10 * 24 * 60 * 60_000);
        for (const [index, chat] of made.entries()) {
          // One that held no work is made anew from the project.
          const hadWork = existsSync(chat.root);
          if (!hadWork) expect(before[index], `run ${run}`).toEqual(chat.base);
          if (!hadWork) Object.assign(chat, { base: undefined, calls: [] });
          await work(chat, "true");
          expect(filesIn(chat.root), `run ${run}`).toEqual(hadWork ? before[index] : filesIn(project));
          seen.add("drop");
        }
      },
    };

    for (const step of steps) await actions[step.kind](chats[step.who], step);
    for (const chat of chats) {
      await actions.update(chat);
      await actions.apply(chat);
      await running.weft.chats.delete(chat.id);
    }
    const landed = wordsIn(...Object.values(filesIn(project)));
    expect(
      [...living].filter((word) => !landed.includes(word)),
      `run ${run}`,
    ).toEqual([]);
  }
  const kinds = ["apply", "update", "unapply", "undo"].map((action) => `${action} merged`);
  expect([...seen]).toEqual(
    expect.arrayContaining([...kinds, "apply clashed", "update clashed", "crash", "drop"]),
  );
});
