import { execFileSync } from "node:child_process";
import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { namesIn } from "@/lib/checkpoints/paths";
import { scratchFolder } from "@/lib/testing/machine";
import { toolRig, writeFiles } from "@/lib/testing/tool-rig";
import { writeAtomically } from "./files/change";
import { listFolder } from "./files/folders";

const edit = (old_string, new_string, more) => ({ file_path: "f", old_string, new_string, ...more });
const crlf = (text) => text.replaceAll("\n", "\r\n");

describe("files as people save them", () => {
  test.each([
    ["UTF-8", (text) => Buffer.from(text)],
    ["CRLF", (text) => Buffer.from(crlf(text))],
    ["CR alone", (text) => Buffer.from(text.replaceAll("\n", "\r"))],
    ["a BOM", (text) => Buffer.from(`\ufeff${text}`)],
    ["UTF-16 LE", (text) => Buffer.from(`\ufeff${crlf(text)}`, "utf16le")],
    ["UTF-16 BE", (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
    ["UTF-16 without a BOM", (text) => Buffer.from(text, "utf16le")],
    ["Latin-1", (text) => Buffer.from(text, "latin1")],
  ])("%s reads as its text, and an edit changes only what it was asked to", async (_, saved) => {
    const rig = await toolRig({ f: saved("café\nold\nline\nend") });
    expect((await rig.run("read_file", { file_path: "f" })).output).toMatch(
      /^1\tcafé\n2\told\n3\tline\n4\tend(\[Encoding: (UTF-16.E|Windows-1252)\])?$/,
    );
    await rig.run("edit_file", edit("old\nline", "né $&\nnew\nline"));
    expect(readFileSync(join(rig.root, "f"))).toEqual(saved("café\nné $&\nnew\nline\nend"));
    expect((await rig.run("search_files", { pattern: "^né" })).output).toBe("f:2: né $&\n");
  });

  test("an edit leaves every other byte as it was, valid or not", async () => {
    const rig = await toolRig();
    const pieces = fc.oneof(
      fc.string({ unit: "grapheme" }).map((text) => Buffer.from(text)),
      fc.uint8Array({ min: 0x80, maxLength: 2 }),
    );
    const property = fc.asyncProperty(fc.array(pieces), fc.array(pieces), async (before, after) => {
      const around = (word) =>
        Buffer.concat([...before, Buffer.from(`\n a line with ${word} in it \n`), ...after]);
      const file_path = crypto.randomUUID();
      writeFileSync(join(rig.root, file_path), around("OLD_WORD"));
      const { status } = await rig.run("edit_file", edit("OLD_WORD", "NEW", { file_path }));
      expect(readFileSync(join(rig.root, file_path))).toEqual(
        around(status === "completed" ? "NEW" : "OLD_WORD"),
      );
      edited += Number(status === "completed");
    });
    let edited = 0;
    await fc.assert(property, { seed: 1, numRuns: 150 });
    expect(edited).toBeGreaterThan(100);
  });

  test("mixed line endings outside and inside an edit stay", async () => {
    const rig = await toolRig({ f: "a\r\nb\nc\r\nd\n" });
    await rig.run("edit_file", edit("b\nc\nd", "B\nC\nD"));
    expect(readFileSync(join(rig.root, "f"), "utf8")).toBe("a\r\nB\nC\r\nD\n");
  });

  test("odd names, long files and huge lines read; what isn't text says so", async () => {
    const rig = await toolRig({
      "my cafe\u0301.txt": "found",
      long: "line\n".repeat(2500),
      wide: `${"x".repeat(3e6)}needle`,
      f: Buffer.from([0x89, 0x50, 0, 0, 1]),
    });
    execFileSync("mkfifo", [join(rig.root, "pipe")]);
    const read = async (file_path, more) => (await rig.run("read_file", { file_path, ...more })).output;
    expect(await read("my caf\u00e9.txt")).toBe("1\tfound");
    expect(await read("long", { offset: 2, limit: 1 })).toBe(
      "2\tline\n[Lines 2 to 2 of 2500. Go on with offset 3.]",
    );
    expect((await rig.run("search_files", { pattern: "needle" })).output).toMatch(/^wide:1: x{150}needle\n$/);
    expect([await read("f"), await read("pipe"), await read("deep"), await read("gone")]).toEqual(
      ["binary file", "not a regular file", "a folder", "no file"].map((text) =>
        expect.stringContaining(text),
      ),
    );
  });

  test("an edit that can't be made changes nothing and says why", async () => {
    const bytes = Buffer.from("é a a", "latin1");
    const rig = await toolRig({ f: bytes });
    for (const [input, why] of [
      [edit("a", "b"), "2 times"],
      [edit("z", "b"), "isn't in"],
      [edit("é", "語"), "Windows-1252"],
    ]) {
      expect(await rig.run("edit_file", input)).toEqual({
        status: "failed",
        output: expect.stringContaining(why),
      });
    }
    expect(readFileSync(join(rig.root, "f"))).toEqual(bytes);
    await rig.run("edit_file", edit("a", "b", { replace_all: true }));
    expect(readFileSync(join(rig.root, "f"), "latin1")).toBe("é b b");
  });
});

test("file tools never leave the workspace or reach Weft's data, by any path or link", async () => {
  const outside = writeFiles(scratchFolder(), { secret: "hush" });
  const rig = await toolRig();
  for (const [name, target] of Object.entries({
    out: outside,
    link: join(outside, "secret"),
    dangling: join(outside, "new"),
    alias: "deep/data",
  })) {
    symlinkSync(target, join(rig.root, name));
  }
  for (const file_path of [
    join(outside, "secret"),
    "../x",
    "out/secret",
    "out/a/b",
    "link",
    "dangling",
    "deep/data/secret",
    "alias/secret",
    ".env",
  ]) {
    for (const [name, input] of [
      ["read_file"],
      ["write_file", { content: "x" }],
      ["edit_file", edit("hush", "x")],
    ]) {
      expect(await rig.run(name, { ...input, file_path })).toEqual({
        status: "failed",
        output: expect.stringMatching(/outside the workspace|private to Weft/),
      });
    }
  }
  expect((await rig.run("search_files", { pattern: "hush" })).output).toBe("No matches.");
  expect([readdirSync(outside), readFileSync(join(outside, "secret"), "utf8")]).toEqual([["secret"], "hush"]);
});

test("a link that is swapped in after a path was checked leads no listing or write elsewhere", async () => {
  const [checked, elsewhere] = [join(scratchFolder(), "folder"), scratchFolder()];
  writeFiles(elsewhere, { "sub/secret": "" });
  symlinkSync(elsewhere, checked);
  await expect(listFolder(join(checked, "sub"))).rejects.toThrow("moved or replaced");
  expect(() => namesIn(join(checked, "sub"))).toThrow("through a link");
  for (const path of ["file", "new/deep/file"])
    await expect(writeAtomically(join(checked, path), Buffer.of())).rejects.toMatchObject({
      code: "invalid_path",
    });
  expect(readdirSync(elsewhere)).toEqual(["sub"]);
});

test("writes replace a file in one step and keep its mode, and parallel edits all land", async () => {
  const words = Array.from({ length: 20 }, (_, index) => `<${index}>`);
  const rig = await toolRig({ f: words.join("") });
  chmodSync(join(rig.root, "f"), 0o751);
  const { ino } = statSync(join(rig.root, "f"));
  await rig.run("edit_file", edit("<0><1>", "<1><0>"));
  expect(statSync(join(rig.root, "f")).ino).not.toBe(ino);
  await Promise.all(words.map((word) => rig.run("edit_file", edit(word, "x"))));
  expect([readFileSync(join(rig.root, "f"), "utf8"), statSync(join(rig.root, "f")).mode & 0o777]).toEqual([
    "x".repeat(20),
    0o751,
  ]);
  expect(readdirSync(rig.root).sort()).toEqual([".env", "deep", "f"]);
});

test("a file that changed after its diff was shown isn't written", async () => {
  const rig = await toolRig({ f: "a\nb\n" });
  expect((await rig.show("edit_file", edit("b", "c"))).diff).toBe("@@ -1,2 +1,2 @@\n a\n-b\n+c");
  writeFileSync(join(rig.root, "f"), "z\nb\n");
  expect(await rig.run("edit_file", edit("b", "c"))).toMatchObject({
    status: "failed",
    output: expect.stringContaining("changed after"),
  });
  expect(readFileSync(join(rig.root, "f"), "utf8")).toBe("z\nb\n");

  await rig.show("write_file", { file_path: "sub/new", content: "x" });
  expect(existsSync(join(rig.root, "sub"))).toBe(false);
  expect((await rig.run("write_file", { file_path: "sub/new", content: "x" })).status).toBe("completed");
});

test("search respects nested .gitignore files, and survives a runaway pattern", async () => {
  const rig = await toolRig({
    ".gitignore": "\ufeff*.log\r\nbuild/\r\n",
    "a.log": "",
    "build/a.ts": "",
    "src/.gitignore": "!keep.log",
    "src/keep.log": "",
    "src/a.ts": `${"a".repeat(40)}!`,
    ".git/a.ts": "",
  });
  expect((await rig.run("search_files", { glob: "*.{ts,log}" })).output).toBe("src/a.ts\nsrc/keep.log\n");
  expect((await rig.run("search_files", { pattern: "^(a+)+$" })).output).toContain("takes too long");
});

test("bad arguments say what to mend, and AGENTS.md joins the system prompt", async () => {
  const rig = await toolRig({ "AGENTS.md": Buffer.from("\ufeffUse tabs.\r\n", "utf16le") });
  expect(rig.problem("read_file", { path: "f" })).toContain("file_path");
  expect(rig.problem("read_file", { file_path: "f", offset: null })).toBeUndefined();
  expect(rig.problem("exec_command", { cmd: "ls", timeout_ms: 1e9 })).toContain("1800000");
  expect(rig.problem("constructor", {})).toContain("The tools are: read_file");
  expect((await rig.environment.describe()).system_prompt).toMatch(/^Be brief\.[\s\S]*\nUse tabs\.$/);
});

test("search takes a folder or parentheses as a glob, and names what is too large", async () => {
  const rig = await toolRig({ "app/(app)/a.ts": "needle", big: `${"x".repeat(9e6)}needle` });
  for (const glob of ["app/(app)/**", "app", "./app/"])
    expect((await rig.run("search_files", { glob })).output).toBe("app/(app)/a.ts\n");
  expect((await rig.run("search_files", { pattern: "needle" })).output).toMatch(
    /a.ts:1: needle\n\[Too large.*big\]$/,
  );
});

test("an edit notices the line numbers that were pasted into it", async () => {
  const rig = await toolRig({ "a.txt": "one\ntwo\nthree\n" });
  expect((await rig.run("read_file", { file_path: "a.txt", offset: 2 })).output).toMatch(
    /^2\ttwo\n3\tthree\n/,
  );
  const edit = (old_string, new_string) =>
    rig.run("edit_file", { file_path: "a.txt", old_string, new_string });
  expect((await edit("2\ttwo\n3\tthree", "2\n3")).output).toContain("without the line numbers");
  expect((await edit("two\nthree", "2\tzwei\n3\tdrei")).output).toContain(
    "begins its lines with their numbers",
  );
  expect(readFileSync(join(rig.root, "a.txt"), "utf8")).toBe("one\ntwo\nthree\n");
});

test("a search keeps to its path", async () => {
  const rig = await toolRig({ "src/a.ts": "x", "src/b.md": "x", "src-old/a.ts": "x" });
  const search = async (input) => (await rig.run("search_files", input)).output.trim();
  expect(await search({ path: "src" })).toBe("src/a.ts\nsrc/b.md");
  expect(await search({ path: "src/", glob: "*.ts", pattern: "x" })).toMatch(/^src\/a\.ts:1: ?x$/);
  expect(await search({ path: "lib", pattern: "x" })).toBe("There is no folder or file lib.");
  expect(await search({ path: "..", pattern: "x" })).toContain("outside the workspace");
});
