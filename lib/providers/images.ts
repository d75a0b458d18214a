import type { WireImage } from "./wire";

/** Providers scale larger images down themselves, after the upload and within limits on its size. */
const LONGEST_SIDE = 1568;
const SMALL_BYTES = 1024 * 1024;

/** An image at a size and in a format that every provider takes. One that can't be read goes as it is. */
export async function imageForModel(data: Buffer, mime_type: string): Promise<WireImage> {
  const { default: sharp } = await import("sharp");
  const unchanged = (): WireImage => ({ mime_type, base64: data.toString("base64") });
  try {
    const image = sharp(data, { failOn: "none" });
    const { width, height, format, orientation = 1 } = await image.metadata();
    const fits = Math.max(width, height) <= LONGEST_SIDE && data.length <= SMALL_BYTES && orientation === 1;
    if (fits && (format === "png" || format === "jpeg")) return unchanged();

    const scaled = image
      .autoOrient()
      .resize(LONGEST_SIDE, LONGEST_SIDE, { fit: "inside", withoutEnlargement: true });
    // Text in a screenshot stays sharp in a PNG, which for a photo would be too large.
    const png = format === "jpeg" ? undefined : await scaled.clone().png().toBuffer();
    if (png && png.length <= SMALL_BYTES) return { mime_type: "image/png", base64: png.toString("base64") };
    const jpeg = await scaled.flatten({ background: "white" }).jpeg({ quality: 85 }).toBuffer();
    return { mime_type: "image/jpeg", base64: jpeg.toString("base64") };
  } catch {
    return unchanged();
  }
}
