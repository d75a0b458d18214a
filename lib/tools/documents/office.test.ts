import { utils, write } from "@e965/xlsx";
import JSZip from "jszip";
import sharp from "sharp";
import { expect, test } from "vitest";
import { contractInWord, formInWord, talkInPowerPoint } from "@/lib/testing/office";
import { toolRig } from "@/lib/testing/tool-rig";

async function read(file_path, content, more = {}) {
  return (await toolRig({ [file_path]: await content })).run("read_file", { file_path, ...more });
}

test("a Word file keeps its numbers, table, chart, footnote, header, comment and tracked changes, whatever its name", async () => {
  expect((await read("contract", contractInWord())).output).toMatchInlineSnapshot(`
    "Pay within 30 days. [Comment 4][1]

    5. Scope

       5.a) Goods

    6. Term

    | Item | Count | Price |
    | --- | --- | --- |
    | A \\| B |  | 9.50 |

    [Figure 1, at the end]

    ## Footnotes

    1.  Working days.

    ## Figure 1

    Chart: Sales

    |  | 2026 |
    | --- | --- |
    | North | 12 |
    | South | 7 |

    ## Page headers and footers

    - Page header: Draft

    ## Comments

    - [Comment 4] Buyer: Too short.

    ## Tracked changes

    The text above has them all accepted.

    - Inserted by Seller: “30”
    - Deleted by Seller: “60”"
  `);
});

test("slides come in the order of the talk, with their notes and charts", async () => {
  expect((await read("talk.pptx", talkInPowerPoint())).output).toMatchInlineSnapshot(`
    "## Slide 1

    ### Results

    - Up a tenth

    Speaker notes: Thank the team.

    ## Slide 2 (hidden)

    Chart: Sales

    |  | 2026 |
    | --- | --- |
    | North | 12 |
    | South | 7 |"
  `);
});

test.each([
  ["xlsx", false, 46_023],
  ["xlsx", true, 44_561],
  ["xlsb", false, 46_023],
  ["xls", false, 46_023],
])("a day in an %s file is that day (from 1904: %s)", async (bookType, date1904, v) => {
  const book = utils.book_new(utils.aoa_to_sheet([[{ t: "n", v, z: "m/d/yy" }]]));
  book.Workbook = { WBProps: { date1904 } };
  expect((await read(`a.${bookType}`, write(book, { type: "buffer", bookType }))).output).toContain(
    "| 1 | 2026-01-01 |",
  );
});

test("a workbook gives every sheet, formulas beside their values, and what a format rounds away", async () => {
  const book = utils.book_new(
    utils.aoa_to_sheet([
      ["Rate", { t: "n", v: 0.0749, z: "0%", c: [{ a: "Auditor", t: "Rounded" }] }],
      [],
      ["Twice", { t: "n", v: 0.1498, f: "B1*2" }],
    ]),
    "Shown",
  );
  utils.book_append_sheet(book, utils.aoa_to_sheet([["007"]]), "Codes");
  utils.book_set_sheet_visibility(book, "Codes", 1);
  expect((await read("a.xlsx", write(book, { type: "buffer" }))).output).toMatchInlineSnapshot(`
    "## Sheet: Shown

    |  | A | B |
    | --- | --- | --- |
    | 1 | Rate | 7% [0.0749] |
    | 3 | Twice | 0.1498 (=B1*2) |

    Comments:

    - B1, by Auditor: Rounded

    ## Sheet: Codes (hidden)

    |  | A |
    | --- | --- |
    | 1 | 007 |"
  `);
});

test("a notebook gives its outputs and pictures, and its JSON when asked", async () => {
  const png = await sharp({ create: { width: 200, height: 200, channels: 3, background: "red" } })
    .png()
    .toBuffer();
  const outputs = [
    { output_type: "stream", text: ["10%\r", "100%\n"] },
    { output_type: "display_data", data: { "image/png": png.toString("base64"), "text/plain": "<Figure>" } },
    { output_type: "display_data", data: { "application/x-widget": {} } },
    { output_type: "error", ename: "KeyError", evalue: "x", traceback: ["\u001b[31mKeyError\u001b[0m: x"] },
  ];
  const json = JSON.stringify({
    metadata: { language_info: { name: "python" } },
    cells: [
      { cell_type: "markdown", source: ["# Plot"] },
      { cell_type: "code", source: "plot()", outputs },
    ],
  });
  const { output, images } = await read("a.ipynb", json);
  expect(images).toMatchObject([{ name: "Picture 1" }]);
  expect(output).toMatchInlineSnapshot(`
    "## Cell 1, markdown

    # Plot

    ## Cell 2, code

    \`\`\`python
    plot()
    \`\`\`

    Output:

    \`\`\`
    100%
    \`\`\`

    [Picture 1]

    [An output that can't be shown here: application/x-widget]

    \`\`\`
    KeyError: x
    \`\`\`[To edit the notebook, read its JSON with encoding "utf-8".]"
  `);
  expect((await read("a.ipynb", json, { encoding: "utf-8" })).output).toBe(`1\t${json}`);
});

const compound = (stream) => Buffer.concat([Buffer.from("d0cf11e0", "hex"), Buffer.from(stream, "utf16le")]);

test.each([
  ["a.docx", compound("EncryptedPackage"), "encrypted"],
  ["a.doc", compound("WordDocument"), "Office 2003"],
  ["a.xlsx", "<html>Sign in</html>", "broken"],
  ["a.ipynb", "{}", "no cells"],
])("%s that can't be read says why", async (name, content, why) => {
  expect(await read(name, content)).toMatchObject({ status: "failed", output: expect.stringContaining(why) });
});

test("Word's raised digits, fields, boxes, late rows and changed headers read right, and unknown parts keep their text", async () => {
  const lines = (await read("a.docx", formInWord())).output.split("\n");
  const wanted = [
    "10^{6} by clause 4.2",
    "[x] Agreed",
    "|  | 7 |",
    "- Unheard of",
    "- Page header: Version 2",
    "- Deleted by someone: “1”",
  ];
  expect(wanted.filter((line) => !lines.includes(line))).toEqual([]);
});

test("a formula that was filled down keeps its texts, and a format hides no scale, sign or row", async () => {
  const sheet = utils.aoa_to_sheet([
    [{ t: "n", v: 1_200_000, z: "#,##0," }, 1],
    [{ t: "n", v: -5, z: "0;0" }, 2],
  ]);
  sheet["!rows"] = [{}, { hidden: true }];
  const zip = await JSZip.loadAsync(write(utils.book_new(sheet), { type: "buffer" }));
  const path = "xl/worksheets/sheet1.xml";
  const xml = (await zip.file(path).async("string"))
    .replace('<c r="B1">', '$&<f t="shared" ref="B1:B2" si="0">A1&amp;"FY24"</f>')
    .replace('<c r="B2">', '$&<f t="shared" si="0"/>');
  expect((await read("a.xlsx", zip.file(path, xml).generateAsync({ type: "nodebuffer" }))).output).toContain(
    '| 1 | 1,200 [1200000] | 1 (=A1&"FY24") |\n| 2 | 5 [-5] | 2 (=A2&"FY24") |\n\nHidden rows: 2',
  );
});
