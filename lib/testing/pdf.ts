/** A small PDF with one page for each text. An empty text makes a page with only a picture on it. */
export function pdfOf(texts, { encrypted = false } = {}) {
  const pages = texts.flatMap((text, index) => {
    const drawing = text
      ? `BT /F 2 Tf 3 TL 10 780 Td ${text
          .split("\n")
          .map((line) => `(${line}) '`)
          .join(" ")} ET`
      : "q 99 0 0 99 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID x EI Q";
    return [
      `<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>/Contents ${6 + 2 * index} 0 R>>`,
      `<</Length ${drawing.length}>>\nstream\n${drawing}\nendstream`,
    ];
  });
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    `<</Type/Pages/Count ${texts.length}/Kids[${texts.map((_, index) => `${5 + 2 * index} 0 R`).join(" ")}]>>`,
    "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    `<</Filter/Standard/V 1/R 2/P -4/O<${"ab".repeat(32)}>/U<${"cd".repeat(32)}>>>`,
    ...pages,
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
