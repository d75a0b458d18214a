import { type CellObject, read, SSF, utils, type WorkSheet } from "@e965/xlsx";
import { extrasOf, type SheetExtras } from "./excel-extras";
import { blocksOf, sectionOf, tableOf } from "./markdown";
import type { Pictures } from "./pictures";

export async function markdownOfWorkbook(bytes: Buffer, pictures: Pictures): Promise<string> {
  const book = read(bytes, { cellNF: true, cellHTML: false, sheetStubs: true });
  const date1904 = Boolean(book.Workbook?.WBProps?.date1904);
  const extras = await extrasOf(bytes, pictures);
  const sheets = book.SheetNames.map((name, index) =>
    blocksOf(
      `## Sheet: ${name}${book.Workbook?.Sheets?.[index]?.Hidden ? " (hidden)" : ""}`,
      describeSheet(book.Sheets[name] ?? {}, date1904, extras.get(name)),
      ...(extras.get(name)?.blocks ?? []),
    ),
  );
  const names = (book.Workbook?.Names ?? []).flatMap(({ Name, Ref }) =>
    Name.startsWith("_xl") ? [] : `${Name} is ${Ref}`,
  );
  return blocksOf(...sheets, sectionOf("## Named ranges", names));
}

/** Rows and columns keep their names, since formulas use those. Empty ones are left out. */
function describeSheet(sheet: WorkSheet, date1904: boolean, extras?: SheetExtras): string {
  const rows = new Map<number, Map<number, string>>();
  const columns = new Set<number>();
  const comments: string[] = [];
  for (const address of Object.keys(sheet).filter((key) => !key.startsWith("!"))) {
    const cell: CellObject = sheet[address];
    const { r, c } = utils.decode_cell(address);
    comments.push(...(cell.c ?? []).map(({ a, t }) => `${address}${a ? `, by ${a}` : ""}: ${t}`));
    const text = [
      shownValue(cell, date1904),
      cell.f && `(=${extras?.mendFormula(address, cell.f) ?? cell.f})`,
      cell.l && `<${cell.l.Target}>`,
    ]
      .filter(Boolean)
      .join(" ");
    if (!text) continue;
    rows.set(r, (rows.get(r) ?? new Map()).set(c, text));
    columns.add(c);
  }
  const order = [...columns].sort((a, b) => a - b);
  const body = [...rows]
    .sort(([a], [b]) => a - b)
    .map(([row, cells]) => [String(row + 1), ...order.map((column) => cells.get(column) ?? "")]);
  const merged = (sheet["!merges"] ?? []).map((range) => utils.encode_range(range));
  return blocksOf(
    body.length > 0 ? tableOf([["", ...order.map(utils.encode_col)], ...body]) : "It has no values.",
    merged.length > 0 && `Merged cells: ${merged.join(", ")}`,
    sectionOf("Comments:", comments),
  );
}

/** A date is given as ISO 8601, and a number that its format rounds also as it is. */
function shownValue(
  { t: type, v: value, w: shown, z: format, f: formula }: CellObject,
  date1904: boolean,
): string {
  if (type === "z" || value === undefined) return formula ? "[not calculated]" : "";
  if (typeof value !== "number" || type !== "n") return shown ?? String(value);
  if (format && SSF.is_date(format)) {
    const bare = String(format).replace(/"[^"]*"|\[[^hms\]]*\]/gi, "");
    const isDay = /[dy]/i.test(bare) || !/[hs]/i.test(bare);
    return (
      (isDay &&
        SSF.format(Number.isInteger(value) ? "yyyy-mm-dd" : "yyyy-mm-dd hh:mm:ss", value, { date1904 })) ||
      (shown ?? String(value))
    );
  }
  const exact = String(Number(value.toPrecision(15)));
  if (!shown || !format || format === "General") return exact;
  const size = Number(shown.replace(/[^\d.]/g, "")) / (shown.includes("%") ? 100 : 1);
  const read = (/[-(]/.test(shown) ? -size : size).toPrecision(15);
  return read === value.toPrecision(15) ? shown.trim() : `${shown.trim()} [${exact}]`;
}
