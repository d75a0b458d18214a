import { expect, test } from "vitest";
import { pdfOf } from "@/lib/testing/pdf";
import { toolRig } from "@/lib/testing/tool-rig";

test("a PDF reads as text by pages, whatever its name", async () => {
  const long = Array.from({ length: 200 }, () => "word ".repeat(30)).join("\n");
  const rig = await toolRig({
    report: pdfOf(["One\nTwo", "", "Three"]),
    "long.pdf": pdfOf([long, long, long]),
  });
  expect((await rig.run("read_file", { file_path: "report" })).output).toBe(
    "[Page 1]\nOne\nTwo\n\n[Page 2]\n[Picture 1]\n\n[Page 3]\nThree\n\n[Pages 1 to 3 of 3.]",
  );
  expect((await rig.run("read_file", { file_path: "report", offset: 3 })).output).toBe(
    "[Page 3]\nThree\n\n[Pages 3 to 3 of 3.]",
  );
  expect((await rig.run("read_file", { file_path: "long.pdf" })).output).toMatch(
    /word\n\n\[Pages 1 to 1 of 3\. Go on with offset 2\.\]$/,
  );
});

test.each([
  ["encrypted", pdfOf(["Hush"], { encrypted: true })],
  ["broken", pdfOf(["Half"]).subarray(0, 40)],
  ["broken", Buffer.from("<html>Not found</html>")],
  ["broken", Buffer.alloc(0)],
])("a %s PDF says so", async (which, bytes) => {
  const rig = await toolRig({ "a.pdf": bytes });
  const { status, output } = await rig.run("read_file", { file_path: "a.pdf" });
  expect([status, output.match(/encrypted|broken/g)]).toEqual(["failed", [which]]);
});

test.each([
  ["GB1", "UniGB-UCS2-H", "\\116\\055\\145\\207", "中文"],
  ["GB1", "GBK-EUC-H", "\\326\\320\\316\\304", "中文"],
  ["Japan1", "90ms-RKSJ-H", "\\223\\372\\226\\173", "日本"],
  ["Korea1", "KSCms-UHC-H", "\\307\\321\\261\\333", "한글"],
])("a PDF whose font needs the character maps %s and %s is read", async (ordering, encoding, bytes, text) => {
  const info = `/CIDSystemInfo<</Registry(Adobe)/Ordering(${ordering})/Supplement 2>>/FontDescriptor<</FontName/Song>>`;
  const font = `/Type0/BaseFont/Song/Encoding/${encoding}/DescendantFonts[<</Subtype/CIDFontType0${info}>>]`;
  const rig = await toolRig({
    "a.pdf": pdfOf([bytes]).toString().replace("/Type1/BaseFont/Helvetica", font),
  });
  expect((await rig.run("read_file", { file_path: "a.pdf" })).output).toBe(
    `[Page 1]\n${text}\n\n[Pages 1 to 1 of 1.]`,
  );
});

async function pageOf(...made) {
  const rig = await toolRig({ "a.pdf": pdfOf(...made) });
  const { output, images } = await rig.run("read_file", { file_path: "a.pdf" });
  return { lines: output.split("\n").slice(1, -2), images };
}

test("a scan goes to the model as a picture, also below a scanner's stamp", async () => {
  expect((await pageOf([[[50, 20, "Scanned"], []]])).lines).toEqual(["Scanned", "", "[Picture 1]"]);
  expect(await pageOf([""])).toMatchObject({ lines: ["[Picture 1]"], images: [{ mime_type: "image/png" }] });
});

test("a table that is drawn column by column keeps its rows, and an empty cell its place", async () => {
  const columns = [
    ["Item", "Nails", "Screws"],
    ["Debit", "12", ""],
    ["Credit", "", "34"],
  ];
  const { lines } = await pageOf([
    columns.flatMap((cells, column) => cells.map((text, row) => [50 + 100 * column, 20 + 14 * row, text])),
  ]);
  expect(lines.map((line) => line.trim().split(/ +/))).toEqual([
    ["Item", "Debit", "Credit"],
    ["Nails", "12"],
    ["Screws", "34"],
  ]);
  expect([lines[1].indexOf("12"), lines[2].indexOf("34")]).toEqual([
    lines[0].indexOf("Debit"),
    lines[0].indexOf("Credit"),
  ]);
});

test("two columns of prose that are drawn line by line read one after the other", async () => {
  const lineOf = (side, row) => `${side} ${row} has as many words as a line of prose has`;
  const rows = [1, 2, 3, 4, 5, 6];
  const { lines } = await pageOf([
    rows.flatMap((row) => [
      [50, 12 * row, lineOf("left", row)],
      [300, 12 * row, lineOf("right", row)],
    ]),
  ]);
  expect(lines.filter(Boolean)).toEqual(
    ["left", "right"].flatMap((side) => rows.map((row) => lineOf(side, row))),
  );
});

test("a form keeps its values, and a page its comments", async () => {
  const annotations =
    "<</Subtype/Widget/FT/Tx/T(town)/V(Bern)/Rect[90 755 200 770]>><</Subtype/Text/T(Clerk)/Contents(Check it)/Rect[0 0 9 9]>>";
  const { lines } = await pageOf([[[50, 20, "Town:"]]], { annotations });
  expect(lines.filter(Boolean)).toEqual([
    expect.stringMatching(/^Town: +Bern$/),
    "Form fields:",
    "- town: Bern",
    "Comments:",
    "- Clerk: Check it",
  ]);
});

test("Arabic reads from the right, also within a glyph that is two letters", async () => {
  expect((await pageOf([[[50, 20, "ABC"]]], { letters: ["م", "لا", "س"] })).lines).toEqual(["سلام"]);
});

test("a raised digit stays apart from its number", async () => {
  expect(
    (
      await pageOf([
        [
          [50, 20, "10"],
          [61.2, 16, "3", 7],
        ],
      ])
    ).lines,
  ).toEqual(["10^{3}"]);
});

test("a table's long cells stay in their columns and their rows", async () => {
  const cell = (x, y, name, count) =>
    Array.from({ length: count }, (_, line) => [x, y + 12 * line, `${name} goes on for many a word`]);
  const rows = [20, 90, 160].flatMap((y, row) => [
    ...cell(50, y, `risk${row}`, 2),
    ...cell(300, y, `cure${row}`, 5),
  ]);
  const { lines } = await pageOf([rows]);
  expect(
    lines
      .join("\n")
      .split("\n\n")
      .map((row) => [...new Set(row.match(/\w+\d/g))]),
  ).toEqual([0, 1, 2].map((row) => [`risk${row}`, `cure${row}`]));
  expect(new Set(lines.filter(Boolean).map((line) => line.indexOf("cure"))).size).toBe(1);
});

test("a sidebar reads before the prose beside it", async () => {
  const [skills, prose] = [
    ["Rust", "SQL", "Go"],
    ["led a team of eight and rebuilt", "the ledger without any downtime", "for the customers of the bank"],
  ];
  const drawn = [skills, prose].flatMap((column, side) =>
    column.map((text, row) => [50 + 150 * side, 20 + 12 * row, text]),
  );
  expect((await pageOf([drawn])).lines.filter(Boolean)).toEqual([...skills, ...prose]);
});
