import { type CellObject, read, SSF, utils, type WorkSheet } from "@e965/xlsx";
import { blocksOf, sectionOf, tableOf } from "./markdown";
import { OfficePackage, within, wordsIn } from "./office-package";
import type { Pictures } from "./pictures";

export async function markdownOfWorkbook(bytes: Buffer, pictures: Pictures): Promise<string> {
  const book = read(bytes, { cellNF: true, cellHTML: false, sheetStubs: true });
  const date1904 = Boolean(book.Workbook?.WBProps?.date1904);
  const drawings = await drawingsOf(bytes, pictures);
  const sheets = book.SheetNames.map((name, index) =>
    blocksOf(
      `## Sheet: ${name}${book.Workbook?.Sheets?.[index]?.Hidden ? " (hidden)" : ""}`,
      describeSheet(book.Sheets[name] ?? {}, date1904),
      ...(drawings.get(name) ?? []),
    ),
  );
  const names = (book.Workbook?.Names ?? []).flatMap(({ Name, Ref }) =>
    Name.startsWith("_xl") ? [] : `${Name} is ${Ref}`,
  );
  return blocksOf(...sheets, sectionOf("## Named ranges", names));
}

/** Rows and columns keep their names, since formulas use those. Empty ones are left out. */
function describeSheet(sheet: WorkSheet, date1904: boolean): string {
  const rows = new Map<number, Map<number, string>>();
  const columns = new Set<number>();
  const comments: string[] = [];
  for (const address of Object.keys(sheet).filter((key) => !key.startsWith("!"))) {
    const cell: CellObject = sheet[address];
    const { r, c } = utils.decode_cell(address);
    comments.push(...(cell.c ?? []).map(({ a, t }) => `${address}${a ? `, by ${a}` : ""}: ${t}`));
    const text = [shownValue(cell, date1904), cell.f && `(=${cell.f})`, cell.l && `<${cell.l.Target}>`]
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
  const digitsOf = (text: string): string => text.replace(/\D/g, "").replace(/^0+|0+$/g, "");
  return digitsOf(shown) === digitsOf(exact) ? shown.trim() : `${shown.trim()} [${exact}]`;
}

/** The charts and pictures of each sheet, by its name. The library reads neither, and only `.xlsx` has them in parts. */
async function drawingsOf(bytes: Buffer, pictures: Pictures): Promise<Map<string, string[]>> {
  const found = new Map<string, string[]>();
  const file = await OfficePackage.open(bytes).catch(() => undefined);
  const path = await file?.mainPart();
  if (!file || !path?.endsWith(".xml")) return found;
  const parts = await file.relationsOf(path);
  for (const sheet of within(await file.xml(path), "sheet")) {
    const blocks: string[] = [];
    const own = parts.find(({ id }) => id === sheet.getAttribute("r:id"))?.target ?? path;
    for (const drawing of (await file.relationsOf(own)).filter(({ type }) => type === "drawing")) {
      blocks.push(...within(await file.xml(drawing.target), "txBody").map(wordsIn));
      for (const { type, target } of await file.relationsOf(drawing.target))
        if (type === "image") blocks.push(pictures.markFor(await file.bytes(target)));
        else if (/^(chart|chartEx|diagramData)$/.test(type)) blocks.push(await file.describeGraphic(target));
    }
    found.set(sheet.getAttribute("name") ?? "", blocks);
  }
  return found;
}
