import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { chatIn, exec } from "@/lib/testing/chats";
import { bash } from "@/lib/testing/home";
import { findProgram, lacks, scratchFolder } from "@/lib/testing/machine";
import { call } from "@/lib/testing/mock-provider";
import { asOperator, bootWithProvider, enrol, startRuntime } from "@/lib/testing/runtime";
import { hasSandbox } from "@/lib/testing/tool-rig";
import { snapshot } from "@/lib/testing/trees";
import { trackedBelow } from "./git-index";

const running = await startRuntime();
afterAll(running.close);
const isSandboxed = await hasSandbox();

const COMMIT = "git add -f .; git -c user.name=T -c user.email=t@example.com commit -qm First";
const LARGE = "truncate -s 51M";

async function chatWith(setUp, settings = {}) {
  const root = scratchFolder();
  bash(root, setUp);
  return Object.assign(await chatIn(running, { workspace: root, ...settings }), { root });
}

const named = ({ not_covered }) => not_covered.map(({ path, code }) => `${code} ${path}`).sort();

describe("folders that a build makes again", () => {
  test("one's own work in them comes back, and the card and the preview name the rest", async () => {
    const chat = await chatWith(`
      git init -q; mkdir -p src/node_modules/own myenv/lib src/__pycache__; echo own > src/node_modules/own/index.js; ${COMMIT}
      mkdir src/node_modules/installed; touch src/node_modules/installed/a myenv/{pyvenv.cfg,lib/a} src/__pycache__/a.pyc
      echo app > myenv/app.py; echo notes > src/__pycache__/notes.txt`);
    const task = await chat.run([exec("rm -rf myenv src")]);
    const lost = ["myenv", "src/__pycache__", "src/node_modules"];
    expect((await chat.outputs())[0].not_undoable.sort()).toEqual(lost);
    expect(named(await chat.undo(task, { dry_run: true }))).toEqual(lost.map((path) => `rebuilt ${path}`));
    await chat.undo(task);
    expect(bash(chat.root, "cat myenv/app.py src/node_modules/own/index.js src/__pycache__/notes.txt")).toBe(
      "app\nown\nnotes\n",
    );
  });

  test("one's own scripts and notes in them come back", async () => {
    const own = [
      "myenv/scripts/train.py",
      "myenv/bin/deploy.sh",
      "myenv/etc/conf",
      "target/notes.md",
      ".gradle/gradle.properties",
    ];
    const chat = await chatWith(`
      mkdir -p myenv/{scripts,bin,etc} target .gradle; touch myenv/pyvenv.cfg target/CACHEDIR.TAG
      echo own | tee ${own.join(" ")}`);
    await chat.undo(await chat.run([exec("rm -rf myenv target .gradle")]));
    expect(bash(chat.root, `cat ${own.join(" ")}`)).toBe("own\n".repeat(own.length));
  });

  test("what was moved out of one stays, also under a later name, and a copy or an unpacked file doesn't", async () => {
    const chat = await chatWith(`
      mkdir -p node_modules/x packed; for name in a b c; do echo $name > node_modules/x/$name; done
      echo d > packed/d; touch -d 2020-01-01 packed/d; tar cf d.tar packed; rm -r packed; sleep 0.05`);
    const first = await chat.run([exec("mv node_modules/x/a .; cp node_modules/x/c .; tar xf d.tar")]);
    expect(named(await chat.undo(first))).toContain("only_copy a");
    expect(readdirSync(chat.root).sort()).toEqual(["a", "d.tar", "node_modules"]);
    await chat.undo(await chat.run([exec("mv node_modules/x/b .")], [exec("mv b renamed")]));
    expect(bash(chat.root, "cat renamed")).toBe("b\n");
  });

  test.runIf(isSandboxed)("what one task moved to /tmp and the next brought back packed stays", async () => {
    const chat = await chatWith(`${LARGE} data.csv; sleep 0.05`);
    await chat.run([exec("mv data.csv /tmp/")]);
    await chat.undo(await chat.run([exec("gzip -1 /tmp/data.csv; mv /tmp/data.csv.gz .; touch other")]));
    expect(readdirSync(chat.root)).toEqual(["data.csv.gz"]);
  });

  test.runIf(isSandboxed)("packages that are links into a store can't be written unasked", async () => {
    const store = scratchFolder();
    const chat = await chatWith(
      `echo old > ${store}/i.js; mkdir -p node_modules/x; ln ${store}/i.js node_modules/x/`,
      { approval_mode: "auto" },
    );
    await chat.run([exec("echo new > node_modules/x/i.js")]);
    expect([readFileSync(join(store, "i.js"), "utf8"), (await chat.outputs())[0].output]).toEqual([
      "old\n",
      expect.stringContaining("hard link elsewhere"),
    ]);
  });

  test("a tracked file that goes from one that stays comes back, and a lost package is named", async () => {
    const chat = await chatWith(
      `git init -q; mkdir -p node_modules/own; echo own > node_modules/own/a; ${COMMIT}; mkdir node_modules/dep`,
    );
    const task = await chat.run(
      [exec("mkdir node_modules/.cache")],
      [exec("git rm -q node_modules/own/a; rmdir node_modules/dep")],
    );
    expect((await chat.outputs()).map(({ not_undoable }) => not_undoable)).toEqual([
      undefined,
      ["node_modules"],
    ]);
    await chat.undo(task);
    expect(readFileSync(join(chat.root, "node_modules/own/a"), "utf8")).toBe("own\n");
  });

  test.each([
    ["", ""],
    ["", "git update-index --index-version 4"],
    ["", "git update-index --split-index"],
    ["", "touch a; git add -N a; git update-index --skip-worktree x/node_modules/é"],
    ["--object-format=sha256", ""],
  ])("git's index is read after `git init %s; %s`", (option, change) => {
    const root = scratchFolder();
    const long = "l".repeat(200);
    bash(
      root,
      `git init -q ${option}; mkdir -p x/node_modules; cd x; touch node_modules/{${long},m,é} z; cd ..; git add .; ${change}`,
    );
    expect(trackedBelow(join(root, "x/node_modules"))).toEqual([long, "m", "é"]);
  });
});

describe("what wasn't saved", () => {
  test.each([
    [`${LARGE} data.csv`, "gzip data.csv", "data.csv.gz"],
    [`${LARGE} data.csv`, "gzip -k data.csv|rm data.csv|mkdir old && mv data.csv.gz old", "old/data.csv.gz"],
    [`git init -q; touch a; ${COMMIT}`, "mv .git history", "history/refs/tags"],
  ])("after `%s; %s`, an undo keeps %s and takes back the rest", async (setUp, commands, copy) => {
    const chat = await chatWith(`echo old > notes; ${setUp}`);
    const task = await chat.run(
      ...commands.split("|").map((cmd) => [exec(cmd)]),
      [exec("echo new > notes")],
      [call("write_file", { file_path: "added", content: "x" })],
    );
    expect(named(await chat.undo(task, { force: true }))).toContain(`only_copy ${copy}`);
    expect([copy, "added"].map((path) => existsSync(join(chat.root, path)))).toEqual([true, false]);
    expect(readFileSync(join(chat.root, "notes"), "utf8")).toBe("old\n");
    await expect(chat.undo(task, { paths: [copy] })).rejects.toMatchObject({ code: "conflict" });
  });

  test.each([
    ["mv web frontend"],
    ["mkdir apps; mv web apps", "mv apps/web apps/site; echo edited >> apps/site/node_modules/own/a"],
    ["mv web/big . && mv web/node_modules web/.git api/"],
    ["mv web x; mv api web; mv x api"],
    ["mv web/big api/a"],
  ])("%s is moved back, and again by a redo", async (...commands) => {
    const chat = await chatWith(`
      mkdir -p web/node_modules/own api; echo own > web/node_modules/own/a; echo a > api/a; cd web; git init -q; ${COMMIT}
      mkdir node_modules/dep; echo dep > node_modules/dep/index.js; ${LARGE} big`);
    const state = () =>
      bash(
        chat.root,
        "find . -printf '%p %y\\n' | sort; find . -type f -size -1000k | sort | xargs cat | cksum",
      );
    const before = state();
    const task = await chat.run(...commands.map((cmd) => [exec(cmd)]));
    const after = state();
    const undone = await chat.undo(task);
    expect([state(), undone.not_covered]).toEqual([before, []]);
    await chat.redo(undone);
    expect(state()).toEqual(after);
  });
});

describe("files that others hold", () => {
  test("an approved write to a file with a hard link outside is taken back there too", async () => {
    const outside = join(scratchFolder(), "original");
    const chat = await chatWith(`echo old > ${outside}; ln ${outside} linked`);
    const undone = await chat.undo(await chat.run([exec("echo more >> linked")]));
    expect([readFileSync(outside, "utf8"), statSync(outside).nlink, readdirSync(chat.root)]).toEqual([
      "old\n",
      2,
      ["linked"],
    ]);
    await chat.redo(undone);
    expect(readFileSync(outside, "utf8")).toBe("old\nmore\n");
  });

  test.runIf(isSandboxed)(
    "an unasked command reaches no hard link, no package store and no socket",
    async () => {
      const outside = scratchFolder();
      const chat = await chatWith(
        `mkdir -p node_modules/.pnpm/a; echo old | tee ${outside}/{a,b} inner >/dev/null; ln inner twin
      ln ${outside}/a linked; ln ${outside}/b node_modules/.pnpm/a/index.js`,
        { approval_mode: "auto" },
      );
      const server = createServer((socket) => socket.end()).listen(join(chat.root, "db.sock"));
      onTestFinished(() => void server.close());
      await once(server, "listening");
      const before = snapshot(outside);
      await chat.run(
        ...["linked", "node_modules/.pnpm/a/index.js", "inner"].map((path) => [exec(`echo new > ${path}`)]),
        [exec(`node -e "net.connect('db.sock')"`)],
      );
      const asksForFull = expect.stringContaining('access "full"');
      expect((await chat.outputs()).map(({ output }) => output)).toEqual([
        asksForFull,
        asksForFull,
        "[no output]",
        asksForFull,
      ]);
      expect(snapshot(outside)).toEqual(before);
    },
  );

  test.skipIf(lacks("sqlite3", findProgram("sqlite3"))).each(["delete", "wal"])(
    "a SQLite file in %s mode isn't undone under a program that has it open",
    async (mode) => {
      const chat = await chatWith(
        `sqlite3 a.db 'pragma journal_mode=${mode}; create table t(x); insert into t values (1)'`,
      );
      const program = spawn("sqlite3", ["a.db"], { cwd: chat.root });
      onTestFinished(() => void program.kill());
      program.stdin.write("select * from t;\n");
      await once(program.stdout, "data");
      const task = await chat.run([exec("sqlite3 a.db 'delete from t'")]);
      expect(named(await chat.undo(task, { dry_run: true })).join()).toContain("in_use a.db");
      await expect(chat.undo(task, { force: true })).rejects.toMatchObject({ code: "in_use" });

      program.stdin.end();
      await once(program, "exit");
      if (mode === "wal")
        await expect(chat.undo(task, { force: true })).rejects.toMatchObject({ code: "journal_applied" });
      else
        expect([(await chat.undo(task)).total, bash(chat.root, "sqlite3 a.db 'select * from t'")]).toEqual([
          1,
          "1\n",
        ]);
    },
  );

  test("what someone uploads during a command isn't that command's", async () => {
    const chat = await chatWith("true");
    const task = await chat.start([
      exec("touch started; until test -e uploads/*/a.txt; do sleep 0.02; done"),
    ]);
    await expect.poll(() => existsSync(join(chat.root, "started"))).toBe(true);
    const other = await chatIn(running, { workspace: chat.root });
    await asOperator(running.weft).submit(other.id, {
      input: [{ type: "attachment", name: "a.txt", data: btoa("theirs") }],
    });
    await chat.idle();
    expect((await chat.undo(task)).changes.map(({ path }) => path)).toEqual(["started"]);
    expect(bash(chat.root, "cat uploads/*/a.txt; git init -q; git status -s")).toBe("theirs");
  });
});

test.runIf(isSandboxed)(
  "a colleague's large task never takes the only copy of what went unasked, and asks instead",
  async () => {
    const small = await bootWithProvider({ WEFT_CHECKPOINT_MB: "4" });
    const fill = (count) => `for n in $(seq ${count}); do head -c 500k /dev/urandom > $RANDOM$n; done`;
    const mine = await chatIn(small, { approval_mode: "auto" });
    bash(mine.workspace, fill(4));
    const before = snapshot(mine.workspace);
    const task = await mine.run([exec("rm *")]);

    const colleague = await enrol(small.weft, "Colleague");
    const allowing = await chatIn(small, {}, colleague);
    for (let round = 0; round < 3; round++) await allowing.run([exec(`rm -f *; ${fill(3)}`)]);
    const theirs = await chatIn(small, { approval_mode: "auto" }, colleague);
    bash(theirs.workspace, fill(6));
    await theirs.start([exec("rm *")]);
    expect((await theirs.pending()).reason.code).toBe("no_checkpoint");

    await mine.undo(task);
    expect(snapshot(mine.workspace)).toEqual(before);
  },
);
