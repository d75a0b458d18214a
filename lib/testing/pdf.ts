/**
 * A small PDF with one page for each text. An empty text makes a page with only a picture on it, and a list of
 * `[x, y, text, size?]` draws each at its place, or for `[]` the picture. `annotations` are the first page's, and `letters` is what A, B, C… stand for.
 */
export function pdfOf(texts, { encrypted = false, annotations = "", letters = [] } = {}) {
  const pages = texts.flatMap((text, index) => {
    return [
      `<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>/Annots[${index === 0 ? annotations : ""}]/Contents ${6 + 2 * index} 0 R>>`,
      streamOf(drawingOf(text)),
    ];
  });
  const mapped = letters.map(
    (text, index) =>
      `<${(65 + index).toString(16)}> <${Buffer.from(text, "utf16le").swap16().toString("hex")}>`,
  );
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    `<</Type/Pages/Count ${texts.length}/Kids[${texts.map((_, index) => `${5 + 2 * index} 0 R`).join(" ")}]>>`,
    `<</Type/Font/Subtype/Type1/BaseFont/Helvetica${letters.length > 0 ? `/ToUnicode ${5 + pages.length} 0 R` : ""}>>`,
    `<</Filter/Standard/V 1/R 2/P -4/O<${"ab".repeat(32)}>/U<${"cd".repeat(32)}>>>`,
    ...pages,
    streamOf(
      `begincmap 1 begincodespacerange <00> <FF> endcodespacerange ${letters.length} beginbfchar ${mapped.join(" ")} endbfchar endcmap`,
    ),
  ];
  let file = "%PDF-1.4\n";
  const offsets = objects.map((object, index) => {
    const offset = file.length;
    file += `${index + 1} 0 obj\n${object}\nendobj\n`;
    return `${String(offset).padStart(10, "0")} 00000 n \n`;
  });
  const lock = encrypted ? "/Encrypt 4 0 R/ID[<00><00>]" : "";
  const size = objects.length + 1;
  return Buffer.from(
    `${file}xref\n0 ${size}\n0000000000 65535 f \n${offsets.join("")}trailer\n<</Size ${size}/Root 1 0 R${lock}>>\nstartxref\n${file.length}\n%%EOF\n`,
  );
}

const streamOf = (content) => `<</Length ${content.length}>>\nstream\n${content}\nendstream`;

function drawingOf(text) {
  if (Array.isArray(text))
    return text
      .map(([x, y, words, size = 10]) =>
        words === undefined ? drawingOf("") : `BT /F ${size} Tf ${x} ${780 - y} Td (${words}) Tj ET`,
      )
      .join(" ");
  if (!text) return `q 99 0 0 99 0 0 cm BI /W 128 /H 128 /CS /G /BPC 1 ID ${"x".repeat(2048)} EI Q`;
  return `BT /F 2 Tf 3 TL 10 780 Td ${text
    .split("\n")
    .map((line) => `(${line}) '`)
    .join(" ")} ET`;
}
