import { posix } from "node:path";
import { DOMParser } from "@xmldom/xmldom";
import JSZip from "jszip";
import { blocksOf, tableOf } from "./markdown";

const MAX_POINTS = 100_000;

// Office files are zip archives of XML parts, which refer to each other through relations.

/** The elements of this name below one, whatever their namespace. */
export function within(parent: Element | Document | undefined, name: string): Element[] {
  return Array.from(parent?.getElementsByTagNameNS("*", name) ?? []);
}

export function childrenOf(parent: Element | undefined, name?: string): Element[] {
  const elements = Array.from(parent?.childNodes ?? []).filter(
    (node): node is Element => node.nodeType === node.ELEMENT_NODE,
  );
  return name ? elements.filter(({ localName }) => localName === name) : elements;
}

/** The element at the end of a path of children's names. */
export function at(parent: Element | undefined, ...path: string[]): Element | undefined {
  return path.reduce((element, name) => childrenOf(element, name)[0], parent);
}

export function attribute(element: Element | undefined, name: string): string {
  return Array.from(element?.attributes ?? []).findLast(({ localName }) => localName === name)?.value ?? "";
}

/** With a line for each paragraph, and without what a tracked change within it has deleted. */
export function wordsIn(element: Element | undefined): string {
  const words = (own: Element): string => {
    if (/^(t|delText)$/.test(own.localName)) return own.textContent ?? "";
    if (/^(Fallback|pPr|del|moveFrom)$/.test(own.localName) && own !== element) return "";
    return (
      childrenOf(own).map(words).join("") +
      ({ p: "\n", br: "\n", cr: "\n", tab: " ", ptab: " ", noBreakHyphen: "-" }[own.localName] ?? "")
    );
  };
  return element ? words(element).trim() : "";
}

export interface Relation {
  id: string;
  /** The last word of its type, such as `chart`. */
  type: string;
  /** A part's path, or an outside address. */
  target: string;
}

export class OfficePackage {
  private constructor(readonly zip: JSZip) {}

  static async open(bytes: Buffer): Promise<OfficePackage> {
    return new OfficePackage(await JSZip.loadAsync(bytes));
  }

  bytes(path: string | undefined): Promise<Buffer> | undefined {
    return path ? this.zip.file(path)?.async("nodebuffer") : undefined;
  }

  async xml(path: string | undefined): Promise<Element | undefined> {
    const text = (await this.bytes(path))?.toString().replace(/^\ufeff/, "");
    return text
      ? new DOMParser({ errorHandler: {} }).parseFromString(text, "text/xml").documentElement
      : undefined;
  }

  /** Without a part, those of the package itself. */
  async relationsOf(part = ""): Promise<Relation[]> {
    const folder = posix.dirname(part);
    return childrenOf(await this.xml(posix.join(folder, "_rels", `${posix.basename(part)}.rels`))).map(
      (relation) => {
        const target = attribute(relation, "Target");
        const isOutside = attribute(relation, "TargetMode") === "External";
        return {
          id: attribute(relation, "Id"),
          type: posix.basename(attribute(relation, "Type")),
          target: isOutside ? target : posix.resolve("/", folder, target).slice(1),
        };
      },
    );
  }

  async mainPart(): Promise<string> {
    return (await this.relationsOf()).find(({ type }) => type === "officeDocument")?.target ?? "";
  }

  /** A chart's title and its data as they were last drawn, or the words of a SmartArt diagram. */
  async describeGraphic(path: string | undefined): Promise<string> {
    const graphic = await this.xml(path);
    if (graphic?.localName === "dataModel")
      return `Diagram: ${within(graphic, "pt")
        .map((point) => wordsIn(childrenOf(at(point, "t"), "p")[0]))
        .filter(Boolean)
        .join("; ")}`;
    const pointsOf = (series: Element, ...names: string[]): string[] => {
      const data = names.flatMap((name) => childrenOf(series, name))[0];
      const values: string[] = [];
      for (const point of within(data, "pt")) {
        const index = Math.min(Number(attribute(point, "idx")), MAX_POINTS);
        values[index] = [point.textContent?.trim(), values[index]].filter(Boolean).join(" ");
      }
      return values;
    };
    const series = within(graphic, "ser").map((own, index) => ({
      name: within(at(own, "tx"), "v")[0]?.textContent ?? `Series ${index + 1}`,
      labels: pointsOf(own, "cat", "xVal"),
      values: pointsOf(own, "val", "yVal"),
    }));
    const title = `Chart: ${wordsIn(at(graphic, "chart", "title")) || "without a title"}`;
    if (!series.some(({ values }) => values.length > 0))
      return `${title}. [Its data isn't stored in a form that can be read here.]`;
    // The series of a scatter chart can each have their own labels.
    const groups = new Map<string, typeof series>();
    for (const own of series) groups.set(own.labels.join(), [...(groups.get(own.labels.join()) ?? []), own]);
    const tables = [...groups.values()].map((group) => {
      const length = Math.max(...group.map(({ values }) => values.length));
      const rows = Array.from({ length }, (_, index) => [
        group[0]?.labels[index] ?? String(index + 1),
        ...group.map(({ values }) => values[index] ?? ""),
      ]);
      return tableOf([["", ...group.map(({ name }) => name)], ...rows]);
    });
    return blocksOf(title, ...tables);
  }
}
