import { at, attribute, childrenOf } from "./office-package";

const ROMAN: [number, string][] = [
  [1000, "m"],
  [900, "cm"],
  [500, "d"],
  [400, "cd"],
  [100, "c"],
  [90, "xc"],
  [50, "l"],
  [40, "xl"],
  [10, "x"],
  [9, "ix"],
  [5, "v"],
  [4, "iv"],
  [1, "i"],
];

const valueAt = (parent: Element | undefined, ...path: string[]): string =>
  attribute(at(parent, ...path), "val");
const withId = (parent: Element | undefined, name: string, key: string, id: string): Element | undefined =>
  childrenOf(parent, name).find((child) => attribute(child, key) === id);

function spelt(number: number, format: string): string {
  const roman = (left: number): string => {
    const [size, sign] = ROMAN.find(([own]) => own <= left) ?? [];
    return size && sign ? sign + roman(left - size) : "";
  };
  const letter = String.fromCharCode(97 + ((number - 1) % 26)).repeat(Math.max(0, Math.ceil(number / 26)));
  const text =
    number > 4000
      ? String(number)
      : format.endsWith("Roman")
        ? roman(number)
        : format.endsWith("Letter")
          ? letter
          : String(number);
  return format.startsWith("upper") ? text.toUpperCase() : text;
}

/** Counts a document's lists as Word does, since people refer to a clause by the number that they see. */
export class Numbering {
  private readonly counts = new Map<string, number[]>();
  private readonly begun = new Set<string>();

  constructor(
    private readonly definitions: Element | undefined,
    private readonly styles: Element | undefined,
  ) {}

  /** The depth and the label of the next paragraph, if it is in a list. */
  labelOf(paragraph: Element): { depth: number; label: string } | undefined {
    const { id, depth } = this.placeOf(at(paragraph, "pPr"));
    const list = withId(this.definitions, "num", "numId", id);
    const kindId = valueAt(list, "abstractNumId");
    const overrideAt = (level: number): Element | undefined =>
      withId(list, "lvlOverride", "ilvl", String(level));
    const levelAt = (level: number): Element | undefined =>
      at(overrideAt(level), "lvl") ??
      withId(withId(this.definitions, "abstractNum", "abstractNumId", kindId), "lvl", "ilvl", String(level));
    const startAt = (level: number): number =>
      Number(valueAt(overrideAt(level), "startOverride") || valueAt(levelAt(level), "start") || 1);
    if (!list) return undefined;

    // Lists of one kind share their count, unless one says that it starts again.
    const counts = (this.counts.get(kindId) ?? []).slice(0, depth + 1);
    const startsAgain =
      !this.begun.has(`${id} ${depth}`) && valueAt(overrideAt(depth), "startOverride") !== "";
    this.begun.add(`${id} ${depth}`);
    counts[depth] = startsAgain ? startAt(depth) : (counts[depth] ?? startAt(depth) - 1) + 1;
    this.counts.set(kindId, counts);
    if (!levelAt(depth) || valueAt(levelAt(depth), "numFmt") === "bullet") return { depth, label: "-" };
    const label = valueAt(levelAt(depth), "lvlText").replace(/%(\d)/g, (_, number: string) => {
      const level = Number(number) - 1;
      return spelt(counts[level] ?? startAt(level), valueAt(levelAt(level), "numFmt"));
    });
    return { depth, label };
  }

  /** A paragraph can be in a list through its style. */
  private placeOf(properties: Element | undefined): { id: string; depth: number } {
    const chain = [properties];
    for (let name = valueAt(properties, "pStyle"); name && chain.length < 10; ) {
      const style = withId(this.styles, "style", "styleId", name);
      chain.push(at(style, "pPr"));
      name = valueAt(style, "basedOn");
    }
    const first = (name: string): string =>
      chain.map((own) => valueAt(own, "numPr", name)).find(Boolean) ?? "";
    return { id: first("numId"), depth: Math.min(Number(first("ilvl")) || 0, 8) };
  }
}
