import { existsSync, renameSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { exec } from "@/lib/testing/chats";
import { chatInCopy, listOf, refusalOf, repositoryWith } from "@/lib/testing/copies";
import { DATABASES, freshInstallation } from "@/lib/testing/databases";
import { bash } from "@/lib/testing/home";
import { call, gate } from "@/lib/testing/mock-provider";
import { bootWithProvider } from "@/lib/testing/runtime";
import { numbered, read } from "@/lib/testing/texts";
import { writeFiles } from "@/lib/testing/tool-rig";
import { snapshot } from "@/lib/testing/trees";

const setLine = (line, text, file = "a.txt") => exec(`sed -i '${line}s/.*/${text}/' ${file}`);
const filesOf = (root) =>
  Object.fromEntries(Object.entries(snapshot(root)).filter(([path]) => !/^\.git(\/|$)/.test(path)));

test.each(DATABASES)(
  "on %s, Apply merges by line, brings only what is new, and is taken back under undo's rules",
  async (kind) => {
    const project = repositoryWith({
      "a.txt": numbered(),
      "gone.txt": "gone\n",
      "run.sh": "true\n",
      "node_modules/kept/patched.js": "1\n",
    });
    const running = await bootWithProvider({
      DATABASE_URL: undefined,
      ...(await freshInstallation(kind)),
      WEFT_CHECKPOINT_MB: "0",
    });
    const chat = await chatInCopy(running, project);
    await chat.run(
      [setLine(5, "chat")],
      [
        exec(
          String.raw`rm gone.txt; chmod +x run.sh; ln -s a.txt link; printf '\0\1' > data.bin; mkdir -p empty node_modules/dep; echo dep > node_modules/dep/index.js; echo 2 > node_modules/kept/patched.js; echo {} > package-lock.json; printf x > $'\xff'`,
        ),
      ],
      [call("write_file", { file_path: "node_modules/dep/fix.js", content: "fix\n" })],
    );
    writeFileSync(join(project, "a.txt"), numbered({ 50: "person" }));
    const before = filesOf(project);
    expect(await chat.status()).toMatchObject({ copy: { unapplied_files: 10 }, behind_files: 1 });

    const preview = await chat.apply({ dry_run: true });
    expect(preview).toMatchObject({
      apply_id: null,
      lock_files: ["package-lock.json"],
      not_covered: [{ path: "node_modules/dep/fix.js" }],
    });
    expect(filesOf(project)).toEqual(before);
    const [first, twin] = (await Promise.all([chat.apply(), chat.apply()])).sort((a, b) => b.total - a.total);
    expect([first.changes, twin.apply_id, twin.changes]).toEqual([preview.changes, null, []]);
    const { "gone.txt": _, ...stayed } = before;
    expect(filesOf(project)).toEqual({
      ...stayed,
      "a.txt": `file 644 ${numbered({ 5: "chat", 50: "person" })}`,
      "run.sh": "file 755 true\n",
      link: "link a.txt",
      "data.bin": "file 644 \0\x01",
      empty: "folder 755",
      "node_modules/kept/patched.js": "file 644 2\n",
      "package-lock.json": "file 644 {}\n",
      "\xff": "file 644 x",
    });

    await chat.run([setLine(20, "later")], [exec("echo other > other.txt")]);
    expect(listOf(await chat.apply({ paths: ["a.txt"] }))).toEqual(["modified a.txt"]);
    writeFileSync(join(project, "data.bin"), "\0person");
    expect(await refusalOf(chat.unapply(first))).toEqual(["conflict", "data.bin"]);
    writeFileSync(join(project, "data.bin"), "\0\x01");
    await chat.unapply(first);
    expect(filesOf(project)).toEqual({
      ...before,
      "a.txt": `file 644 ${numbered({ 20: "later", 50: "person" })}`,
    });
    expect((await chat.unapply(first)).changes).toEqual([]);
    expect((await chat.apply()).total).toBe(10);
    expect(read(project, "a.txt")).toBe(numbered({ 5: "chat", 20: "later", 50: "person" }));
    expect((await chat.payloads("transfer")).map(({ action }) => action)).toEqual([
      "apply",
      "apply",
      "unapply",
      "apply",
    ]);
  },
);

test("a clash writes nothing, an Update leaves both sides and tells the model, and Apply waits until they are resolved", async () => {
  const project = repositoryWith({
    "a.txt": numbered().replaceAll("\n", "\r\n"),
    "b.bin": "\0base",
    "c.txt": "c\n",
    "d.bin": "\0d",
    "e/x": "x\n",
    "f.txt": "f\n",
  });
  const running = await bootWithProvider();
  const chat = await chatInCopy(running, project);
  await chat.run([
    exec(
      String.raw`sed -i '5s/line 5/chat/' a.txt; printf '\0chat' | tee b.bin > d.bin; rm -r c.txt e; echo file > e; echo fine > new.txt`,
    ),
  ]);
  bash(
    project,
    String.raw`sed -i '5s/line 5/person/;40s/line 40/forty/' a.txt; printf '\0person' > b.bin; echo more >> c.txt; rm d.bin; echo y > e/y; echo g > f.txt`,
  );
  const before = snapshot(project);
  expect(await refusalOf(chat.apply())).toEqual(["conflict", "a.txt", "b.bin", "c.txt", "d.bin", "e/y"]);

  await chat.update();
  const clash = "<<<<<<< this chat\nchat\n=======\nperson\n>>>>>>> the project";
  expect(filesOf(chat.root)).toEqual({
    "a.txt": `file 644 ${numbered({ 5: clash, 40: "forty" }).replaceAll("\n", "\r\n")}`,
    "b.bin": "file 644 \0chat",
    "b.bin.from-project": "file 644 \0person",
    "c.txt": "file 644 <<<<<<< this chat\n=======\nc\nmore\n>>>>>>> the project\n",
    "d.bin": "file 644 \0chat",
    "d.bin.from-project": expect.stringContaining("The project deleted this"),
    e: "file 644 file\n",
    "e.from-project": "folder 755",
    "e.from-project/x": "file 644 x\n",
    "e.from-project/y": "file 644 y\n",
    "f.txt": "file 644 g\n",
    "new.txt": "file 644 fine\n",
  });
  const unresolved = ["a.txt", "b.bin.from-project", "c.txt", "d.bin.from-project", "e.from-project"];
  expect(await refusalOf(chat.apply())).toEqual(["conflict", ...unresolved]);
  expect((await refusalOf(chat.apply({ paths: ["b.bin"] })))[0]).toBe("conflict");
  expect(snapshot(project)).toEqual(before);

  await chat.run([exec("sed -i '/^[<=>]\\{7\\}/d' a.txt c.txt; rm -r *.from-project")]);
  expect(JSON.stringify(running.provider.requests.at(-1).messages)).toMatch(
    /\[copy_updated\].*f\.txt.* was modified.*They clash with yours in .*a\.txt/,
  );
  await chat.apply();
  expect(filesOf(project)).toEqual(filesOf(chat.root));
  expect(await chat.status()).toMatchObject({ copy: { unapplied_files: 0 }, behind_files: 0 });
});

test("Applies to one project take turns, and none runs while its chat works", async () => {
  const project = repositoryWith({ "a.txt": numbered() });
  const running = await bootWithProvider();
  const chats = await Promise.all([5, 25, 45].map(() => chatInCopy(running, project)));
  const held = gate();
  await Promise.all(chats.map((chat, index) => chat.start([setLine(5 + 20 * index, "changed")], [held])));
  expect(await refusalOf(chats[0].apply())).toEqual(["task_in_progress"]);
  held.open();
  await Promise.all(chats.map((chat) => chat.idle()));
  await Promise.all(chats.map((chat) => chat.apply()));
  expect(read(project, "a.txt")).toBe(numbered({ 5: "changed", 25: "changed", 45: "changed" }));
});

test("a file over the checkpoints' limit is applied and updated, and a folder that is gone is never taken for an empty one", async () => {
  const project = repositoryWith({ "a.txt": "a\n" });
  writeFiles(project, { "large.bin": "" });
  truncateSync(join(project, "large.bin"), 51 * 2 ** 20);
  const running = await bootWithProvider();
  const chat = await chatInCopy(running, project);
  await chat.run([exec("echo chat >> large.bin")]);
  expect(listOf(await chat.apply())).toEqual(["modified large.bin"]);
  bash(project, "echo person >> large.bin");
  expect(listOf(await chat.update())).toEqual(["modified large.bin"]);
  expect(bash(chat.root, "tail -c 12 large.bin")).toBe("chat\nperson\n");

  await chat.run([exec("echo b > b.txt")]);
  renameSync(project, `${project}-moved`);
  for (const transfer of [chat.apply, chat.update]) await expect(transfer()).rejects.toThrow("is gone");
  expect([existsSync(project), read(chat.root, "a.txt")]).toEqual([false, "a\n"]);
  renameSync(`${project}-moved`, project);
  await chat.status();
  rmSync(chat.root, { recursive: true });
  expect(listOf(await chat.apply())).toEqual(["added b.txt"]);
});

test("a file tool's patch of a package is applied where it fits the project, and else keeps its chat from being deleted", async () => {
  const project = writeFiles(repositoryWith({ ".gitignore": "node_modules\n" }), {
    "node_modules/old/lib/a.js": "one\n",
    "node_modules/newer/lib/a.js": "one\n",
  });
  const running = await bootWithProvider();
  const chat = await chatInCopy(running, project);
  const patch = (name) =>
    call("edit_file", { file_path: `node_modules/${name}/lib/a.js`, old_string: "one", new_string: "two" });
  await chat.run([exec("true")]);
  writeFiles(project, { "node_modules/newer/lib/a.js": "one, updated\n" });
  await chat.run([
    patch("old"),
    patch("newer"),
    call("write_file", { file_path: "node_modules/mine/b.js", content: "b\n" }),
  ]);
  const applied = await chat.apply();
  expect([listOf(applied), applied.not_covered.map(({ path }) => path)]).toEqual([
    ["added node_modules/mine/b.js", "modified node_modules/old/lib/a.js"],
    ["node_modules/newer/lib/a.js"],
  ]);
  expect(bash(project, "cat node_modules/*/lib/a.js")).toBe("one, updated\ntwo\n");
  await running.weft.copies.tidy(Date.now() + 4 * 24 * 60 * 60_000);
  expect(await refusalOf(running.weft.chats.delete(chat.id))).toEqual(["unapplied_changes"]);
  expect([(await chat.apply()).changes, read(chat.root, "node_modules/newer/lib/a.js")]).toEqual([
    [],
    "two\n",
  ]);
});

test("after an Update, giving up the chat's change by git or by a forced undo keeps the person's commit", async () => {
  const project = repositoryWith({ "a.txt": numbered() });
  const running = await bootWithProvider();
  const [restoring, forcing] = [await chatInCopy(running, project), await chatInCopy(running, project)];
  await restoring.run([setLine(20, "chat")]);
  const task = await forcing.run([setLine(5, "chat")]);
  bash(project, "sed -i '5s/.*/person/;50s/.*/person/' a.txt; git commit -qam mine");
  await Promise.all([restoring.update(), forcing.update()]);

  await restoring.run([exec("git log -1 --format=%s; git diff --numstat; git restore a.txt")]);
  expect([(await restoring.lastOutput()).output, (await restoring.apply()).changes]).toEqual([
    "mine\n1\t1\ta.txt\n",
    [],
  ]);
  await forcing.undo(task, { force: true });
  expect(read(forcing.root, "a.txt")).toBe(numbered({ 50: "person" }));
});

test("the preview names a stash and what doesn't follow a moved folder, and a file that is left out stays out", async () => {
  const project = repositoryWith({ x: "file\n", "a.txt": "a\n" });
  bash(project, "echo old > a.txt; git stash -q; git init -q lib; echo l > lib/l.txt; echo mine > a.txt");
  const running = await bootWithProvider();
  const chat = await chatInCopy(running, project);
  await chat.run([exec("true")]);
  bash(project, "git stash drop -q");
  expect([(await chat.status()).copy.own_commits, (await chat.apply({ dry_run: true })).has_stash]).toEqual([
    0,
    undefined,
  ]);

  await chat.run([exec("git stash -q; mv lib lib2; rm x; mkdir x; touch x/keep x/secret")]);
  const { has_stash, not_covered } = await chat.apply({ dry_run: true });
  expect([has_stash, not_covered.map(({ path }) => path)]).toEqual([true, ["lib2/.git", "lib"]]);
  await chat.apply({ paths: ["x/keep"] });
  expect(bash(project, "ls x")).toBe("keep\n");
});

test("a commit on a detached HEAD counts as work, and worktrees in the project get one branch at a time", async () => {
  const project = repositoryWith({ ".gitignore": "inner\n" });
  bash(project, "git worktree add -q inner");
  const running = await bootWithProvider();
  const chat = await chatInCopy(running, project);
  const commit = (name) => `git commit -q --allow-empty -m ${name}`;
  await chat.run([
    exec(`git switch -q --detach; ${commit("detached")}; git switch -q main; cd inner; ${commit("inner")}`),
  ]);
  expect((await chat.status()).copy.own_commits).toBe(2);
  await chat.branch("one");
  await chat.branch("two");
  expect(bash(project, "git log -1 --format=%s one; git log -1 --format=%s two")).toBe("detached\ninner\n");
  await running.weft.chats.delete(chat.id);
});

test("two chats that both built land one after the other, but an ignored file that is no build's output still clashes", async () => {
  const project = repositoryWith({ ".gitignore": "/dist/\n*.tsbuildinfo\n.env\n" });
  bash(
    project,
    "mkdir dist; echo 0 | tee dist/app.js dist/kept.js a.tsbuildinfo .env; git add -f dist/kept.js",
  );
  const running = await bootWithProvider();
  const [first, second] = [await chatInCopy(running, project), await chatInCopy(running, project)];
  for (const [index, chat] of [first, second].entries())
    await chat.run([
      exec(`echo ${index + 1} | tee dist/app.js dist/kept.js a.tsbuildinfo .env ${index}.txt`),
    ]);
  await first.apply();
  expect(await refusalOf(second.apply())).toEqual(["conflict", ".env", "dist/kept.js"]);
  await second.run([exec("echo 1 | tee .env dist/kept.js")]);
  const applied = await second.apply();
  expect([listOf(applied), applied.not_covered.map(({ path }) => path).sort()]).toEqual([
    ["added 1.txt"],
    ["a.tsbuildinfo", "dist/app.js"],
  ]);
  expect([read(project, "dist/app.js"), (await second.status()).copy.unapplied_files]).toEqual(["1\n", 0]);
});
