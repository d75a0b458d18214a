import { XMLSerializer } from "@xmldom/xmldom";
import mammoth from "mammoth";
import { blocksOf, markdownOfHtml, sectionOf } from "./markdown";
import { attribute, childrenOf, OfficePackage, within, wordsIn } from "./office-package";
import type { Pictures } from "./pictures";
import { Numbering } from "./word-numbering";
import { INDENT, replaceInRun, rewriteUnknown, writeListLabels } from "./word-rewrite";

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

  const parts = new Map([[path, document]]);
  for (const { type, target } of relations) {
    const part = /^(footnotes|endnotes|header|footer)$/.test(type) && (await file.xml(target));
    if (part) parts.set(target, part);
  }
  const anywhere = (name: string): Element[] => [...parts.values()].flatMap((part) => within(part, name));

  const changes = Object.entries(CHANGES).flatMap(([name, verb]) =>
    anywhere(name).flatMap((change) =>
      wordsIn(change) ? `${verb} by ${attribute(change, "author") || "someone"}: “${wordsIn(change)}”` : [],
    ),
  );
  const comments = childrenOf(await partOf("comments"), "comment").map(
    (comment) =>
      `[Comment ${attribute(comment, "id")}] ${attribute(comment, "author") || "Someone"}: ${wordsIn(comment)}`,
  );
  for (const part of parts.values()) rewriteUnknown(part);
  const graphics: string[] = [];
  for (const drawing of within(document, "drawing")) {
    const id = attribute(within(drawing, "chart")[0], "id") || attribute(within(drawing, "relIds")[0], "dm");
    const part = relations.find((relation) => relation.id === id);
    if (part)
      replaceInRun(drawing, `[Figure ${graphics.push(await file.describeGraphic(part.target))}, at the end]`);
  }
  writeListLabels(document, new Numbering(await partOf("numbering"), await partOf("styles")));
  for (const [own, part] of parts) file.zip.file(own, new XMLSerializer().serializeToString(part));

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
    const words = wordsIn(parts.get(target));
    if (words) margins.add(`Page ${type}: ${words}`);
  }
  const ignored = [
    ...new Set(messages.flatMap(({ message }) => /element was ignored: .*?(\w+)$/.exec(message)?.[1] ?? [])),
  ];
  const unread = ignored.filter((name) => /object|altChunk/i.test(name));
  return blocksOf(
    markdownOfHtml(
      value
        .replace(/<del>(.*?)<\/del>/g, "~~$1~~")
        .replace(BACK_LINK, "")
        .replace(/<ol><li id="(foot|end)note-/, "<h2>Footnotes</h2>$&"),
    ).replaceAll(INDENT, "   "),
    ...graphics.map((graphic, index) => `## Figure ${index + 1}\n\n${graphic}`),
    sectionOf("## Text whose place is unknown", ignored.flatMap(anywhere).map(wordsIn).filter(Boolean)),
    sectionOf("## Page headers and footers", [...margins]),
    sectionOf("## Comments", comments),
    sectionOf("## Tracked changes\n\nThe text above has them all accepted.", changes),
    unread.length > 0 && `[It also embeds objects that can't be read here: ${unread.join(", ")}.]`,
  );
}
