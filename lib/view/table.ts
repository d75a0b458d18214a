import Papa from "papaparse";

/** The rows of a CSV or TSV text, all of one length. A text that is cut loses its unfinished last row. */
export function parseTable(text: string, isCut: boolean): string[][] {
  // Excel names its separator on a first line of its own.
  const [hint = "", delimiter] = /^\ufeff?"?sep=(.)"?\s*?\n/i.exec(text.replace(/\r\n?/g, "\n")) ?? [];
  const { data } = Papa.parse<string[]>(text.replace(/\r\n?/g, "\n").slice(hint.length), {
    delimiter,
    delimitersToGuess: [",", "\t", ";", "|"],
    skipEmptyLines: "greedy",
  });
  const rows = isCut && data.length > 1 ? data.slice(0, -1) : data;
  const width = rows.reduce((most, row) => Math.max(most, row.length), 0);
  return rows.map((row) =>
    row.length < width && width <= 1000 ? [...row, ...Array(width - row.length).fill("")] : row,
  );
}
