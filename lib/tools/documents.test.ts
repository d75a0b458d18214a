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

test("a PDF whose font needs a character map says that text is missing, and isn't called scanned", async () => {
  const info =
    "/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>/FontDescriptor<</FontName/STSong-Light>>";
  const font = `/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[<</Subtype/CIDFontType0${info}>>]`;
  const rig = await toolRig({ "a.pdf": pdfOf(["N-"]).toString().replace("/Type1/BaseFont/Helvetica", font) });
  const { output } = await rig.run("read_file", { file_path: "a.pdf" });
  expect(output.match(/scanned|is missing/g)).toEqual(["is missing"]);
});
