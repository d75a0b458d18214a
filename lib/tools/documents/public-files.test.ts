import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { toolRig } from "@/lib/testing/tool-rig";

const folder = process.env.WEFT_DOCUMENTS;
if (!folder) console.warn("Skipped the public documents, because WEFT_DOCUMENTS names no folder.");
const cases = folder ? JSON.parse(readFileSync(join(folder, "index.json"), "utf8")) : [];
const folded = (text) => text.replace(/\s+/g, " ");

/** In a Markdown table, or in aligned text. */
function isUnder(lines, value, header) {
  const cellOf = (line, text) => line.split("|").findIndex((cell) => cell.includes(text));
  return lines.some((line, index) =>
    lines.slice(0, line.includes(value) ? index : 0).some((above) => {
      if (!above.includes(header)) return false;
      if (line.startsWith("|")) return cellOf(line, value) === cellOf(above, header);
      const [own, other] = [line.search(new RegExp(`\\b${value}\\b`)), above.indexOf(header)];
      return own < other + header.length && other < own + value.length;
    }),
  );
}

describe.runIf(folder)("the documents in WEFT_DOCUMENTS", () => {
  test.each(cases)("$file: $about", async ({ file, contains, lacks = [], under = [], picture }) => {
    const rig = await toolRig({ [file]: readFileSync(join(folder, file)) });
    const { status, output } = await rig.run("read_file", { file_path: file });
    expect({
      status,
      missing: (picture ? ["[Picture 1]"] : contains).filter(
        (text) => !folded(output).includes(folded(text)),
      ),
      surplus: lacks.filter((text) => folded(output).includes(text)),
      misplaced: under.filter(([value, header]) => !isUnder(output.split("\n"), value, header)),
    }).toEqual({ status: "completed", missing: [], surplus: [], misplaced: [] });
  });
});
