import { appendFileSync, chmodSync, existsSync, lstatSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { toolRig } from "@/lib/testing/tool-rig";

const edit = (old_string, new_string, more) => ({ file_path: "f", old_string, new_string, ...more });
const write = (content, more) => ({ file_path: "f", content, ...more });
const bytesIn = (rig) => readFileSync(join(rig.root, "f"));

test.each([
  ["gbk", "这是第一行中文文本，用来测试编码。\n第二行也是中文，old 在这里。\n", "新的"],
  ["windows-1251", "Это первая строка русского текста.\nВторая строка тоже, old здесь.\n", "новое"],
  ["shift_jis", "これは日本語の最初の行です。\n二行目も日本語で、old があります。\n", "新しい"],
  ["windows-1252", "Le café coûte 3 € à “Zürich”.\nC’est old, déjà.\n", "né"],
  ["windows-1250", "Zażółć gęślą jaźń, proszę pana.\nTo jest old wiersz tekstu, żółw.\n", "śnieg"],
  ["cp866", "Это первая строка русского текста.\nВторая строка тоже, old здесь.\n", "новое"],
  ["utf-16be", "The first line of text.\nThe second line has old in it.\n", "né"],
  ["windows-1252", "Größe: “5 €”\nÜbung macht den old Meister\n", "né"],
])("%s is read, named, searched, edited and rewritten as that", async (encoding, text, word) => {
  const rig = await toolRig({ f: iconv.encode(text, encoding) });
  expect((await rig.run("read_file", { file_path: "f" })).output.replace(/\[Encoding: .+\]$/, "named")).toBe(
    `1\t${text.replace("\n", "\n2\t")}named`,
  );
  await rig.run("edit_file", edit("old", word));
  expect(bytesIn(rig)).toEqual(iconv.encode(text.replace("old", word), encoding));
  expect((await rig.run("search_files", { pattern: word })).output).toMatch(/^f:2: /);
  await rig.run("write_file", write(text));
  expect(bytesIn(rig)).toEqual(iconv.encode(text, encoding));
});

test("a named encoding overrides detection, and converts on a write", async () => {
  const rig = await toolRig({ f: iconv.encode("żółć", "iso-8859-2") });
  expect((await rig.run("read_file", { file_path: "f", encoding: "iso-8859-2" })).output).toContain("żółć");
  expect((await rig.run("write_file", write("żółć", { encoding: "utf-8" }))).output).toMatch(
    /Converted from .* to UTF-8/,
  );
  expect(bytesIn(rig).toString()).toBe("żółć");
  expect(rig.problem("read_file", { file_path: "f", encoding: "klingon" })).toContain(
    "isn't a known encoding",
  );
});

test.each([
  ["a BOM and CRLF", (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`)],
  ["UTF-16 with a BOM", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
])("a write over %s keeps that form, and its diff is the whole change", async (_, saved) => {
  const rig = await toolRig({ f: saved("a\nb\nc\n") });
  await rig.run("read_file", { file_path: "f" });
  const { diff } = await rig.show("write_file", write("a\nB\nc\n"));
  expect(diff.match(/^[+-]\w/gm)).toEqual(["-b", "+B"]);
  await rig.run("write_file", write("a\nB\nc\n"));
  expect(bytesIn(rig)).toEqual(saved("a\nB\nc\n"));
});

test("a read-only file stays, and a link's card names its target", async () => {
  const rig = await toolRig({ f: "a", "sub/real": "a" });
  chmodSync(join(rig.root, "f"), 0o444);
  for (const [name, input] of [
    ["write_file", write("b")],
    ["edit_file", edit("a", "b")],
  ])
    expect((await rig.run(name, input)).output).toContain("read-only");
  expect(bytesIn(rig).toString()).toBe("a");

  symlinkSync("sub/real", join(rig.root, "link"));
  await rig.run("read_file", { file_path: "link" });
  expect((await rig.show("write_file", write("b", { file_path: "link" }))).target).toBe("sub/real");
  await rig.run("write_file", write("b", { file_path: "link" }));
  expect([
    lstatSync(join(rig.root, "link")).isSymbolicLink(),
    readFileSync(join(rig.root, "sub/real"), "utf8"),
  ]).toEqual([true, "b"]);
});

test("what a person changed after the model's read is never written over, and the model's own changes don't count", async () => {
  const rig = await toolRig({ f: "a\n" });
  await rig.run("read_file", { file_path: "f" });
  await rig.run("exec_command", { cmd: "echo b >> f" });
  expect((await rig.run("edit_file", edit("b", "c"))).status).toBe("completed");

  appendFileSync(join(rig.root, "f"), "mine\n");
  await rig.run("exec_command", { cmd: "echo d >> f" });
  for (const excerpt of [{ offset: 99 }, { limit: 1 }]) {
    await rig.run("read_file", { file_path: "f", ...excerpt });
    expect((await rig.run("write_file", write("gone"))).output).toContain("Read it again");
  }
  expect(bytesIn(rig).toString()).toBe("a\nc\nmine\nd\n");
  await rig.run("read_file", { file_path: "f" });
  expect((await rig.run("write_file", write("new"))).status).toBe("completed");
});

test.each([
  [
    "edit_file",
    edit("if (a) {\n  run();\n}", "x"),
    "Lines 2 to 4 are closest, with other indentation or spaces:\n\tif (a) { \n\t\trun();",
  ],
  ["edit_file", edit("const totl = 1;", "x"), "Line 1 is closest:\nconst total = 1;"],
  ["edit_file", edit("run();", "run();"), "are the same, so nothing was changed"],
  ["read_file", { file_path: "Main.ts" }, "Did you mean src/main.ts?"],
  ["read_file", { file_path: "f", offset: 90 }, "has only 4 lines"],
  ["search_files", { pattern: "run(" }, "put a backslash"],
])("a near miss of %s, %j, says what to try", async (name, input, hint) => {
  const rig = await toolRig({ f: "const total = 1;\n\tif (a) { \n\t\trun();\n\t}\n", "src/main.ts": "" });
  expect(await rig.run(name, input)).toEqual({ status: "failed", output: expect.stringContaining(hint) });
});

test("search shows context, keeps JavaScript's patterns, and honours ignore files above the workspace", async () => {
  const top = await toolRig({ ".git/HEAD": "", ".gitignore": "*.log\n" });
  const rig = await toolRig(
    { f: "a\nfoofoo 12\nb\nc\nd\né x\n", "a.log": "foofoo" },
    { root: join(top.root, "sub") },
  );
  const search = async (input) => (await rig.run("search_files", input)).output;
  expect(await search({ pattern: "foo|x$", context: 1 })).toBe(
    "f-1- a\nf:2: foofoo 12\nf-3- b\n--\nf-5- d\nf:6: é x\n",
  );
  for (const pattern of [
    "(foo)\\1",
    "(?<=foo+ )\\d",
    "(?<n>o)\\k<n>",
    "\\u0066oo[^]",
    "\\foo|12",
    "12(?!\\s)",
  ])
    expect(await search({ pattern })).toBe("f:2: foofoo 12\n");
});

test("a file is replaced only by a model that has seen all of it as it is", async () => {
  const text = Array.from({ length: 2500 }, (_, line) => `line ${line}\n`).join("");
  const rig = await toolRig({ f: text, empty: "" });
  const read = (more) => rig.run("read_file", { file_path: "f", ...more });
  const refused = async () => expect((await rig.run("write_file", write("gone"))).output).toMatch(/Read it/);
  await refused();
  await rig.run("edit_file", edit("line 7\n", "seven\n"));
  await refused();
  await read();
  await refused();
  await read({ offset: 2400 });
  await refused();
  await read({ offset: 2001, limit: 400 });
  await rig.run("edit_file", edit("seven", "line 7"));
  expect((await rig.run("write_file", write("whole\n"))).status).toBe("completed");

  const command = rig.run("exec_command", {
    cmd: "touch started; until grep -q mine f; do sleep 0.01; done",
  });
  await expect.poll(() => existsSync(join(rig.root, "started"))).toBe(true);
  appendFileSync(join(rig.root, "f"), "mine\n");
  await command;
  await refused();
  expect(bytesIn(rig).toString()).toBe("whole\nmine\n");
  expect((await rig.run("write_file", write("x", { file_path: "empty" }))).status).toBe("completed");
});
