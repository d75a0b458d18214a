import type { Sharp } from "sharp";
import { LONGEST_SIDE, piecesOf } from "@/lib/common/picture-pieces";
import type { Model } from "@/lib/engine/ports";
import { LIMITS } from "@/lib/protocol/limits";
import { type ContextItem, modelKey } from "@/lib/trace/context";
import type { WireImage } from "./wire";

export type ImageLoader = (attachmentId: string) => Promise<WireImage>;

/** Old images go several at a time, since each change to the start of a request voids its prompt cache. */
const DROPPED_AT_ONCE = 5;

/** A longer picture gets longer pieces, which are scaled down. */
const MAX_PIECES = 12;
const SMALL_BYTES = 1024 * 1024;

/** The ids of a context's images, oldest first, without those that the model has rejected. */
export function imagesFor(model: Model, context: ContextItem[]): string[] {
  return context.flatMap((item) =>
    item.role === "user" &&
    item.content.type === "attachment" &&
    !item.content.path &&
    !item.rejected_by?.includes(modelKey(model))
      ? item.content.attachment_id
      : [],
  );
}

/** As many of the newest as one request may hold, and always the very newest. */
export async function loadNewest(ids: string[], load: ImageLoader): Promise<Map<string, WireImage>> {
  const newest: [string, WireImage][] = [];
  let [bytes, count] = [0, 0];
  for (const id of ids.slice(-LIMITS.sentImages).reverse()) {
    const image = await load(id);
    bytes += sizeOf(image);
    count += 1 + (image.rest?.length ?? 0);
    if ((bytes > LIMITS.sentImageBytes || count > LIMITS.sentImages) && newest.length > 0) break;
    newest.push([id, image]);
  }
  const dropped = Math.ceil((ids.length - newest.length) / DROPPED_AT_ONCE) * DROPPED_AT_ONCE;
  return new Map(newest.slice(0, Math.max(1, ids.length - dropped)));
}

export function sizeOf({ base64, rest = [] }: WireImage): number {
  return rest.reduce((sum, piece) => sum + piece.base64.length, base64.length);
}

/** How EXIF and XMP, which can hold a position, begin in each format. */
const METADATA_MARKS = ["Exif\0", "eXIf", "EXIF", "ns.adobe.com/xap", "XMP ", "Raw profile type"];

function hasMetadata(data: Buffer): boolean {
  return METADATA_MARKS.some((mark) => data.includes(mark));
}

/** The same picture without what a camera notes in it. Of one that can't be read, only the first bytes are left. */
export async function withoutMetadata(data: Buffer): Promise<Buffer> {
  if (!hasMetadata(data)) return data;
  const { default: sharp } = await import("sharp");
  return sharp(data, { failOn: "none" })
    .autoOrient()
    .toBuffer()
    .catch(() => data.subarray(0, 12));
}

/** An image at a size and in a format that every provider takes, without its metadata. One that can't be read is left for the provider to judge. */
export async function imageForModel(data: Buffer, mime_type: string): Promise<WireImage> {
  const { default: sharp } = await import("sharp");
  const asItIs = async (): Promise<WireImage> => ({
    mime_type,
    base64: (await withoutMetadata(data)).toString("base64"),
  });
  try {
    const image = sharp(data, { failOn: "none" });
    const {
      autoOrient: { width, height },
      format,
    } = await image.metadata();
    const fits = Math.max(width, height) <= LONGEST_SIDE && data.length <= SMALL_BYTES;
    if (fits && (format === "png" || format === "jpeg") && !hasMetadata(data)) return asItIs();

    const pieces: WireImage[] = [];
    for (const region of piecesOf(width, height, MAX_PIECES))
      pieces.push(await scaledDown(image.clone().autoOrient().extract(region), format === "jpeg"));
    const [first = await asItIs(), ...rest] = pieces;
    return rest.length > 0 ? { ...first, rest } : first;
  } catch {
    return asItIs();
  }
}

async function scaledDown(image: Sharp, isPhoto: boolean): Promise<WireImage> {
  const scaled = image.resize(LONGEST_SIDE, LONGEST_SIDE, { fit: "inside", withoutEnlargement: true });
  // Text in a screenshot stays sharp in a PNG, which for a photo would be too large.
  const png = isPhoto ? undefined : await scaled.clone().png().toBuffer();
  if (png && png.length <= SMALL_BYTES) return { mime_type: "image/png", base64: png.toString("base64") };
  const jpeg = await scaled.flatten({ background: "white" }).jpeg({ quality: 85 }).toBuffer();
  return { mime_type: "image/jpeg", base64: jpeg.toString("base64") };
}
