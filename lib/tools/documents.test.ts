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
    "[Page 1]\nOne\nTwo\n\n[Page 2]\n[It has no text. It may be a scanned picture.]\n\n[Page 3]\nThree\n\n[Pages 1 to 3 of 3.]",
  );
  expect((await rig.run("read_file", { file_path: "report", offset: 3 })).output).toBe(
    "[Page 3]\nThree\n\n[Pages 3 to 3 of 3.]",
  );
  expect((await rig.run("read_file", { file_path: "long.pdf" })).output).toMatch(
    /word\n\n\[Pages 1 to 1 of 3\. Go on with offset 2\.\]$/,
  );
});

test.each([
  ["scanned", pdfOf(["", ""])],
  ["encrypted", pdfOf(["Hush"], { encrypted: true })],
  ["broken", pdfOf(["Half"]).subarray(0, 40)],
  ["broken", Buffer.from("<html>Not found</html>")],
  ["broken", Buffer.alloc(0)],
])("a %s PDF says so", async (which, bytes) => {
  const rig = await toolRig({ "a.pdf": bytes });
  const { status, output } = await rig.run("read_file", { file_path: "a.pdf" });
  expect([status, output.match(/scanned|encrypted|broken/g)]).toEqual(["failed", [which]]);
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
