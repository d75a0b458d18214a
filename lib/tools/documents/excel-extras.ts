import { attribute, OfficePackage, within, wordsIn } from "./office-package";
import type { Pictures } from "./pictures";

/** What the library leaves out of a sheet, or gets wrong. Only `.xlsx` has it in parts that can be read here. */
export interface SheetExtras {
  /** Hidden rows and columns, page headers, charts and pictures. */
  blocks: string[];
  mendFormula(address: string, formula: string): string;
}

const SHARED_FORMULA = /<c r="(\w+)"[^>]*><f (?=[^>]*t="shared")[^>]*si="(\d+)"[^>]*>([^<]*)/g;
/** A formula's texts and the names of sheets. */
const LITERAL = /"[^"]*"|'[^']*'|[\w.]+!/g;
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

const unescaped = (xml: string): string =>
  xml.replace(/&(\w+);/g, (whole, name: string) => ENTITIES[name] ?? whole);

/** By the sheet's name. */
export async function extrasOf(bytes: Buffer, pictures: Pictures): Promise<Map<string, SheetExtras>> {
  const found = new Map<string, SheetExtras>();
  const file = await OfficePackage.open(bytes).catch(() => undefined);
  const path = await file?.mainPart();
  if (!file || !path?.endsWith(".xml")) return found;
  const parts = await file.relationsOf(path);
  for (const sheet of within(await file.xml(path), "sheet")) {
    const own = parts.find(({ id }) => id === sheet.getAttribute("r:id"))?.target ?? path;
    // A large sheet is too much for a tree of elements.
    const xml = String((await file.bytes(own)) ?? "");
    const blocks = notesOn(xml);
    for (const drawing of (await file.relationsOf(own)).filter(({ type }) => type === "drawing")) {
      blocks.push(...within(await file.xml(drawing.target), "txBody").map(wordsIn));
      for (const { type, target } of await file.relationsOf(drawing.target))
        if (type === "image") blocks.push(pictures.markFor(await file.bytes(target)));
        else if (/^(chart|chartEx|diagramData)$/.test(type)) blocks.push(await file.describeGraphic(target));
    }
    found.set(attribute(sheet, "name"), { blocks, mendFormula: formulaMender(xml) });
  }
  return found;
}

function notesOn(xml: string): string[] {
  const all = (pattern: RegExp, pick = (match: string[]): string => match[1] ?? ""): string[] =>
    [...xml.matchAll(pattern)].map(pick);
  return Object.entries({
    "Hidden rows": all(/<row (?=[^>]*hidden="(?:1|true)")[^>]*?\br="(\d+)"/g),
    "Hidden columns, by number": all(
      /<col (?=[^>]*hidden="(?:1|true)")(?=[^>]*min="(\d+)")[^>]*max="(\d+)"/g,
      ([, min, max]) => [...new Set([min, max])].join(" to "),
    ),
    "Page headers and footers": all(/<(?:odd|even|first)(?:Header|Footer)[^>]*>([^<]+)/g).map((text) =>
      unescaped(text)
        .replace(/&("[^"]*"|K\w{6}|\d+|[A-Z])/g, " ")
        .trim(),
    ),
  }).flatMap(([what, found]) => (found.some(Boolean) ? `${what}: ${found.join(", ")}` : []));
}

/** A formula that was filled down is stored once. The library moves its references, and with them any "FY24" in quotes. */
function formulaMender(xml: string): SheetExtras["mendFormula"] {
  const [groupOf, literalsOf] = [new Map<string, string>(), new Map<string, string[]>()];
  for (const [, address = "", group = "", first] of xml.matchAll(SHARED_FORMULA)) {
    groupOf.set(address, group);
    if (first) literalsOf.set(group, unescaped(first).match(LITERAL) ?? []);
  }
  return (address, formula) => {
    const literals = [...(literalsOf.get(groupOf.get(address) ?? "") ?? [])];
    return formula.replace(LITERAL, (moved) => literals.shift() ?? moved);
  };
}
