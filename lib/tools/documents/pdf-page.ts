import { type getDocumentProxy, getResolvedPDFJS } from "unpdf";
import { z } from "zod";
import { oneLine } from "@/lib/common/text";
import { blocksOf, sectionOf } from "./markdown";
import { layOut } from "./pdf-layout";
import { ligatureMender } from "./pdf-ligatures";
import { linesOf, type Piece, RIGHT_TO_LEFT } from "./pdf-lines";
import type { Pictures } from "./pictures";

type PdfPage = Awaited<ReturnType<Awaited<ReturnType<typeof getDocumentProxy>>["getPage"]>>;

/** With less, such as a scanner's stamp, a page's content may be in its pictures. */
const SCAN_CHARS = 100;
const SCAN_PICTURES = 4;
const SMALLEST_PICTURE = 100;
const LONGEST_SIDE = 2000;

const said = z.object({ str: z.string() }).optional().catch(undefined);
const annotation = z.object({
  subtype: z.string(),
  rect: z.array(z.number()),
  fieldName: z.string().optional(),
  fieldValue: z
    .union([z.string(), z.array(z.string())])
    .nullish()
    .catch(undefined),
  checkBox: z.boolean().optional(),
  radioButton: z.boolean().optional(),
  exportValue: z.string().optional(),
  buttonValue: z.string().nullish(),
  contentsObj: said,
  titleObj: said,
});
const decoded = z.object({
  width: z.int(),
  height: z.int(),
  data: z.union([z.instanceof(Uint8Array), z.instanceof(Uint8ClampedArray)]),
});

/** A page's text with its form's values and its comments, and its pictures if it is read alone or has next to no text. */
export async function describePage(page: PdfPage, pictures: Pictures, isAlone: boolean): Promise<string> {
  const { transform } = page.getViewport({ scale: 1 });
  const { Util } = await getResolvedPDFJS();
  const pieces: Piece[] = [];
  let turned = "";
  const items = (await page.getTextContent()).items.filter((item) => "str" in item);
  const mend = ligatureMender(items.some(({ str }) => RIGHT_TO_LEFT.test(str)) ? await glyphsOn(page) : []);
  for (const [order, item] of items.entries()) {
    const [a = 0, b = 0, c = 0, d = 0, left = 0, y = 0] = Util.transform(transform, item.transform);
    // Text that runs down the page, or is turned, is drawn in its reading order.
    if (item.dir === "ttb" || a <= Math.abs(b)) turned += item.str + (item.hasEOL ? "\n" : "");
    else if (item.str.trim())
      pieces.push({
        text: mend(item.str),
        left,
        right: left + item.width,
        y,
        size: Math.hypot(c, d) || 1,
        order,
      });
  }

  const annotations = (await page.getAnnotations()).flatMap((own) => annotation.safeParse(own).data ?? []);
  const fields = annotations.flatMap(
    ({ subtype, fieldName, fieldValue, checkBox, radioButton, exportValue, buttonValue, rect }) => {
      const isTicked = fieldValue === (exportValue ?? buttonValue) && fieldValue !== "Off";
      const value =
        checkBox || radioButton ? (isTicked ? "[x]" : "[ ]") : oneLine([fieldValue ?? []].flat().join(", "));
      if (subtype !== "Widget" || !value) return [];
      const [x = 0, bottom = 0, , top = 0] = rect;
      const [, , , , left = 0, middle = 0] = Util.transform(transform, [1, 0, 0, 1, x, (bottom + top) / 2]);
      pieces.push({
        text: value,
        left,
        right: left + 5 * value.length,
        y: middle + 3,
        size: 10,
        order: pieces.length,
      });
      return `${fieldName}: ${radioButton ? `${buttonValue} ` : ""}${value}`;
    },
  );
  const comments = annotations.flatMap(({ subtype, contentsObj, titleObj }) =>
    contentsObj?.str && !/^(Widget|Popup|Link)$/.test(subtype)
      ? [titleObj?.str, contentsObj.str].filter(Boolean).join(": ")
      : [],
  );
  const text = blocksOf(layOut(linesOf(pieces)), turned.trim());
  const scans = isAlone || text.replace(/\s/g, "").length < SCAN_CHARS ? await picturesOn(page) : [];
  return blocksOf(
    text,
    ...scans.map((bytes) => pictures.markFor(bytes)),
    sectionOf("Form fields:", fields),
    sectionOf("Comments:", comments),
  );
}

/** The text of each glyph, in the order of drawing. */
async function glyphsOn(page: PdfPage): Promise<string[]> {
  const { OPS, normalizeUnicode } = await getResolvedPDFJS();
  const { fnArray, argsArray } = await page.getOperatorList();
  return fnArray
    .flatMap((operator, index): unknown[] => (operator === OPS.showText ? argsArray[index][0] : []))
    .map((glyph) => normalizeUnicode(Object(glyph).unicode ?? ""));
}

/** The first few, as PNG. One that can't be decoded is `undefined`. */
async function picturesOn(page: PdfPage): Promise<(Buffer | undefined)[]> {
  const { OPS } = await getResolvedPDFJS();
  const { fnArray, argsArray } = await page.getOperatorList();
  const objectOf = (key: string): Promise<unknown> =>
    new Promise((resolve) => (key.startsWith("g_") ? page.commonObjs : page.objs).get(key, resolve));
  const found: (Buffer | undefined)[] = [];
  for (const [index, operator] of fnArray.entries()) {
    if (![OPS.paintImageXObject, OPS.paintImageMaskXObject, OPS.paintInlineImageXObject].includes(operator))
      continue;
    const [given] = argsArray[index];
    const key = typeof given === "string" ? given : given?.data;
    const image = decoded.safeParse(typeof key === "string" ? await objectOf(key) : given).data;
    if (image && Math.max(image.width, image.height) < SMALLEST_PICTURE) continue;
    if (found.length === SCAN_PICTURES) return [...found, undefined];
    found.push(image && (await pngOf(image, page.rotate)));
  }
  return found;
}

async function pngOf({ width, height, data }: z.infer<typeof decoded>, rotate: number): Promise<Buffer> {
  const { default: sharp } = await import("sharp");
  const channels = ([1, 3, 4] as const).find((count) => data.length === count * width * height);
  // A scan in black and white has eight pixels in a byte.
  const rowBytes = Math.ceil(width / 8);
  const bitAt = (index: number): number =>
    (data[Math.floor(index / width) * rowBytes + ((index % width) >> 3)] ?? 0) &
    (128 >> ((index % width) % 8))
      ? 255
      : 0;
  const pixels = channels ? data : new Uint8Array(width * height).map((_, index) => bitAt(index));
  return sharp(pixels, { raw: { width, height, channels: channels ?? 1 } })
    .rotate(rotate)
    .resize(LONGEST_SIDE, LONGEST_SIDE, { fit: "inside", withoutEnlargement: true })
    .png()
    .toBuffer();
}
