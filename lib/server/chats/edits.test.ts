import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { chatIn, chatWithId, exec } from "@/lib/testing/chats";
import { chatInCopy, listOf, refusalOf, repositoryWith } from "@/lib/testing/copies";
import { DATABASES, freshInstallation } from "@/lib/testing/databases";
import { gate } from "@/lib/testing/mock-provider";
import { asOperator, bootWithProvider } from "@/lib/testing/runtime";
import { numbered, read } from "@/lib/testing/texts";
import { parseDiff } from "@/lib/view/diff";

const hashOf = (bytes) => createHash("sha256").update(bytes).digest("hex");

test.each(DATABASES)(
  "on %s, an edit keeps the encoding and line endings, is told to the model, and can be undone",
  async (kind) => {
    const old = iconv.encode("Le café est très bon.\r\nÀ côté, une crème brûlée.\r\n", "windows-1252");
    const workspace = repositoryWith({ "a.txt": old, "b.bin": "\0\0\x01" });
    const running = await bootWithProvider({ DATABASE_URL: undefined, ...(await freshInstallation(kind)) });
    const me = asOperator(running.weft);
    const chat = await chatIn(running, { workspace });
    const edit = (content, path = "a.txt", hash = hashOf(readFileSync(join(workspace, path)))) =>
      me.edit(chat.id, { path, content, hash });

    const content = "Le thé est très bon.\nÀ côté, une crème brûlée.\n";
    const { edit_id, hash } = await edit(content);
    const written = iconv.encode(content.replaceAll("\n", "\r\n"), "windows-1252");
    expect([readFileSync(join(workspace, "a.txt")), hash]).toEqual([written, hashOf(written)]);
    expect((await edit(content)).edit_id).toBeNull();
    const refusals = [
      edit("stale", "a.txt", hashOf(old)),
      edit("漢"),
      edit("x", "b.bin"),
      edit("x", ".git/HEAD"),
      edit("x", "../out", hash),
      edit("x", "none", hash),
    ];
    expect((await Promise.all(refusals.map(refusalOf))).flat()).toEqual([
      "file_changed",
      "wrong_encoding",
      "binary_file",
      "blocked",
      "outside_workspace",
      "not_found",
    ]);

    const held = gate();
    await chat.start([held]);
    expect(await refusalOf(edit("busy"))).toEqual(["task_in_progress"]);
    held.open();
    await chat.idle();
    expect(JSON.stringify(running.provider.requests.at(-1).messages)).toMatch(
      /\[file_edited\].*The user edited \\"a.txt/,
    );
    const fork = chatWithId(running, await me.fork(chat.id, {}));
    expect(await fork.payloads("edit")).toHaveLength(1);
    await chat.undo(undefined, { tool_call_id: edit_id });
    expect(readFileSync(join(workspace, "a.txt"))).toEqual(old);
  },
);

test("an edit makes a chat's copy, and leaves the project alone", async () => {
  const project = repositoryWith({ "a.txt": "a\n" });
  const running = await bootWithProvider();
  const chat = await chatInCopy(running, project);
  await asOperator(running.weft).edit(chat.id, {
    path: `${project}/a.txt`,
    content: "b\n",
    hash: hashOf("a\n"),
  });
  expect([read(project, "a.txt"), listOf(await chat.apply()), read(project, "a.txt")]).toEqual([
    "a\n",
    ["modified a.txt"],
    "b\n",
  ]);
});

test("one hunk of a renamed file is undone beside other changes, and never from an outdated diff or over a clash", async () => {
  const workspace = repositoryWith({ "a.txt": numbered(), "same.bin": "\0same", "gone.txt": "unlike\n" });
  const running = await bootWithProvider();
  const me = asOperator(running.weft);
  const chat = await chatIn(running, { workspace });
  const task_id = await chat.run([
    exec(
      "sed '5s/.*/five/;20d;40s/.*/forty/' a.txt > b.txt; rm a.txt gone.txt; mv same.bin moved.bin; echo new > new.txt",
    ),
  ]);
  const renames = (await me.review(chat.id, { task_id })).changes.filter(({ renamed_from }) => renamed_from);
  expect(renames).toMatchObject([
    { path: "b.txt", renamed_from: "a.txt", since_rename: { lines_added: 2, lines_removed: 3 } },
    { path: "moved.bin", renamed_from: "same.bin" },
  ]);

  const file = { path: "b.txt", from: "a.txt", task_id };
  async function hunkAt(index) {
    const { diff, version } = await me.diff(chat.id, file);
    return { ...file, version, hunk: parseDiff(diff).hunks[index].range };
  }
  writeFileSync(join(workspace, "b.txt"), read(workspace, "b.txt").replace("forty", "mine"));
  const second = await hunkAt(1);
  await me.undoHunk(chat.id, second);
  expect(read(workspace, "b.txt")).toBe(numbered({ 5: "five", 40: "mine" }));
  expect(parseDiff((await me.diff(chat.id, file)).diff).hunks).toHaveLength(2);
  expect(await refusalOf(me.undoHunk(chat.id, second))).toEqual(["diff_outdated"]);
  expect(await refusalOf(me.undoHunk(chat.id, await hunkAt(1)))).toEqual(["conflict", "b.txt"]);
});

test("an edit goes back only with the task that it mends, or by itself", async () => {
  const workspace = repositoryWith({ "a.txt": numbered(), "b.txt": "b\n" });
  const running = await bootWithProvider();
  const me = asOperator(running.weft);
  const chat = await chatIn(running, { workspace });
  const first = await chat.run([exec("sed -i '3s/.*/three/;30s/.*/thirty/' a.txt")]);
  const second = await chat.run([exec("sed -i '50s/.*/fifty/' a.txt")]);
  const file = { path: "a.txt", task_id: first };
  const { diff, version } = await me.diff(chat.id, file);
  await me.undoHunk(chat.id, { ...file, version, hunk: parseDiff(diff).hunks[0].range });
  const alone = await me.edit(chat.id, { path: "b.txt", content: "mine\n", hash: hashOf("b\n") });
  await chat.undo(second);
  expect(read(workspace, "a.txt")).toBe(numbered({ 30: "thirty" }));
  await chat.undo(first);
  expect([read(workspace, "a.txt"), read(workspace, "b.txt")]).toEqual([numbered(), "mine\n"]);
  await chat.undo(alone.task_id);
  expect(read(workspace, "b.txt")).toBe("b\n");
});

test("a task's diff leaves out a call that was taken back", async () => {
  const running = await bootWithProvider();
  const chat = await chatIn(running, { workspace: repositoryWith({ "a.txt": numbered() }) });
  const task_id = await chat.run(
    ...[5, 25, 45].map((line) => [exec(`sed -i '${line}s/.*/at ${line}/' a.txt`)]),
  );
  await chat.undo(undefined, { tool_call_id: (await chat.outputs())[1].tool_call_id });
  const { diff } = await asOperator(running.weft).diff(chat.id, { path: "a.txt", task_id });
  expect(diff.match(/^\+at.*/gm)).toEqual(["+at 5", "+at 45"]);
});
