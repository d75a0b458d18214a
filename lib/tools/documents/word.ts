import { XMLSerializer } from "@xmldom/xmldom";
import mammoth from "mammoth";
import { blocksOf, markdownOfHtml, sectionOf } from "./markdown";
import { at, attribute, childrenOf, OfficePackage, within, wordsIn } from "./office-package";
import type { Pictures } from "./pictures";
import { Numbering } from "./word-numbering";

/** HTML would fold the spaces that indent a list. No document has this character. */
const INDENT = "\ufdd0";
const BACK_LINK = / ?<a href="#\w+note-ref-\d+">↑<\/a>/g;
const CHANGES = { ins: "Inserted", moveTo: "Moved here", del: "Deleted", moveFrom: "Moved away" };

/** mammoth converts the text. What it would drop or miscount is first written into that text, or follows it. */
export async function markdownOfWord(bytes: Buffer, pictures: Pictures): Promise<string> {
  const file = await OfficePackage.open(bytes);
  const path = await file.mainPart();
  const [document, relations] = [await file.xml(path), await file.relationsOf(path)];
  if (!document) throw new Error("It has no text part.");
  const partOf = (wanted: string): Promise<Element | undefined> =>
    file.xml(relations.find(({ type }) => type === wanted)?.target);

  const changes = Object.entries(CHANGES).flatMap(([name, verb]) =>
    within(document, name).flatMap((change) =>
      wordsIn(change) ? `${verb} by ${attribute(change, "author") || "someone"}: “${wordsIn(change)}”` : [],
    ),
  );
  const comments = childrenOf(await partOf("comments"), "comment").map(
    (comment) =>
      `[Comment ${attribute(comment, "id")}] ${attribute(comment, "author") || "Someone"}: ${wordsIn(comment)}`,
  );
  for (const mark of within(document, "commentReference"))
    replaceInRun(mark, ` [Comment ${attribute(mark, "id")}]`);
  for (const formula of [...within(document, "oMathPara"), ...within(document, "oMath")])
    formula.parentNode?.replaceChild(
      runOf(
        document,
        `[Formula, without its layout: ${within(formula, "t")
          .map(({ textContent }) => textContent)
          .join(" ")}]`,
      ),
      formula,
    );
  const graphics: string[] = [];
  for (const drawing of within(document, "drawing")) {
    const id = attribute(within(drawing, "chart")[0], "id") || attribute(within(drawing, "relIds")[0], "dm");
    const part = relations.find((relation) => relation.id === id);
    if (part)
      replaceInRun(drawing, `[Figure ${graphics.push(await file.describeGraphic(part.target))}, at the end]`);
  }
  writeListLabels(document, new Numbering(await partOf("numbering"), await partOf("styles")));
  file.zip.file(path, new XMLSerializer().serializeToString(document));

  const { value, messages } = await mammoth.convertToHtml(
    { buffer: await file.zip.generateAsync({ type: "nodebuffer" }) },
    {
      styleMap: [
        "p[style-name='Title'] => h1:fresh",
        "p:ordered-list(1) => p:fresh",
        "p:unordered-list(1) => p:fresh",
        "strike => del",
      ],
      convertImage: mammoth.images.imgElement(async (image) => ({
        src: "",
        alt: pictures.markFor(await image.readAsBuffer().catch(() => undefined), Object(image).altText),
      })),
    },
  );
  const margins = new Set<string>();
  for (const { type, target } of relations.filter((relation) => /^(header|footer)$/.test(relation.type))) {
    const words = wordsIn(await file.xml(target));
    if (words) margins.add(`Page ${type}: ${words}`);
  }
  const unread = messages.flatMap(
    ({ message }) => /element was ignored: (?:\{.*\})?(.*(?:object|altChunk).*)/i.exec(message)?.[1] ?? [],
  );
  return blocksOf(
    markdownOfHtml(
      value
        .replace(/<del>(.*?)<\/del>/g, "~~$1~~")
        .replace(BACK_LINK, "")
        .replace(/<ol><li id="(foot|end)note-/, "<h2>Footnotes</h2>$&"),
    ).replaceAll(INDENT, "   "),
    ...graphics.map((graphic, index) => `## Figure ${index + 1}\n\n${graphic}`),
    sectionOf("## Page headers and footers", [...margins]),
    sectionOf("## Comments", comments),
    sectionOf("## Tracked changes\n\nThe text above has them all accepted.", changes),
    unread.length > 0 && `[It also embeds objects that can't be read here: ${unread.join(", ")}.]`,
  );
}

function elementOf({ ownerDocument, namespaceURI, prefix }: Element, name: string): Element {
  return ownerDocument.createElementNS(namespaceURI, `${prefix}:${name}`);
}

function textOf(like: Element, text: string): Element {
  const element = elementOf(like, "t");
  element.appendChild(like.ownerDocument.createTextNode(text));
  return element;
}

function runOf(like: Element, text: string): Element {
  const run = elementOf(like, "r");
  run.appendChild(textOf(like, text));
  return run;
}

function replaceInRun(element: Element, text: string): void {
  element.parentNode?.replaceChild(textOf(element, text), element);
}

function writeListLabels(document: Element, numbering: Numbering): void {
  for (const paragraph of within(document, "p")) {
    const [item, properties] = [numbering.labelOf(paragraph), at(paragraph, "pPr")];
    if (!item || !properties) continue;
    for (const place of childrenOf(properties, "numPr")) properties.removeChild(place);
    paragraph.insertBefore(
      runOf(document, `${INDENT.repeat(item.depth)}${item.label} `),
      properties.nextSibling,
    );
  }
}
