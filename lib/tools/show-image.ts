import type { Sharp } from "sharp";
import { imageTypeOf } from "@/lib/common/image-type";
import { LONGEST_SIDE, piecesOf, type Region } from "@/lib/common/picture-pieces";
import { describeError, formatCount } from "@/lib/common/text";
import { CodedError } from "@/lib/engine/coded-error";
import { LIMITS } from "@/lib/protocol/limits";
import type { ToolImage } from "@/lib/protocol/messages";
import type { ToolContext, ToolRun } from "./tool";

/** How TIFF, AVIF, HEIC and libvips's own format begin, which no model takes as they are. */
const OTHER_FORMATS = /^(49492[ab]00|4d4d002[ab]|b6a6f208|.{8}66747970(617669|686569|6d696631))/;
const USUAL_PIECES = 4;
const MAX_PAGES = 500;

export function isPicture(data: Buffer): boolean {
  return imageTypeOf(data) !== undefined || OTHER_FORMATS.test(data.toString("hex", 0, 12));
}

/** Stores bytes for the model and the card, if they are a picture that models take. The file may change, but the record mustn't. */
export async function storeIfImage(
  name: string,
  data: Buffer,
  { chat }: ToolContext,
): Promise<ToolImage | undefined> {
  const mime_type = imageTypeOf(data);
  if (!mime_type) return undefined;
  if (data.length <= LIMITS.attachmentBytes)
    return chat.storeImage({ name: name.toWellFormed().replace(/\p{Cc}/gu, "_"), mime_type, data });
  const limit = `${LIMITS.attachmentBytes / 2 ** 20} MB`;
  throw new CodedError(
    "file_too_large",
    `${name} is over the limit of ${limit} for a picture. Scale it down first.`,
  );
}

/** Gives the model a picture: whole, or if it is long or has several pages, from the piece `first` on. */
export async function* showPicture(
  name: string,
  data: Buffer,
  { first, limit = USUAL_PIECES }: { first: number; limit?: number },
  context: ToolContext,
): ToolRun {
  const { default: sharp } = await import("sharp");
  const open = (page: number): Sharp => sharp(data, { page, failOn: "none" });
  const refuse = (error: unknown): never => {
    throw new CodedError(
      "binary_file",
      `${name} is a picture that can't be read here: ${describeError(error).split("\n")[0]}. Convert it to PNG with a command.`,
    );
  };
  const isTaken = imageTypeOf(data) !== undefined;
  const pieces: { page: number; region: Region }[] = [];
  try {
    const { format, pages = 1 } = await open(0).metadata();
    // The frames of an animation aren't pages.
    for (let page = 0; page < (format === "tiff" ? Math.min(pages, MAX_PAGES) : 1); page++) {
      const { width, height } = (await open(page).metadata()).autoOrient;
      pieces.push(...piecesOf(width, height).map((region) => ({ page, region })));
    }
  } catch (error) {
    // The provider may still make something of it.
    if (!isTaken) refuse(error);
  }
  const whole = pieces.length <= 1 && (await storeIfImage(name, data, context));
  if (whole) {
    yield `[A picture: ${whole.mime_type}, ${formatCount(whole.size)} bytes]`;
    return { status: "completed", images: [whole] };
  }
  if (first > pieces.length)
    throw new CodedError(
      "invalid_arguments",
      `${name} has only ${pieces.length} pieces. Give an offset up to that.`,
    );

  const images: ToolImage[] = [];
  const wanted = pieces.slice(first - 1, first - 1 + Math.min(limit, LIMITS.imagesInOutput));
  for (const [index, { page, region }] of wanted.entries()) {
    context.signal.throwIfAborted();
    const cut = open(page)
      .autoOrient()
      .extract(region)
      .resize(LONGEST_SIDE, LONGEST_SIDE, { fit: "inside", withoutEnlargement: true });
    const label = pieces.length > 1 ? `${name}, piece ${first + index}` : name;
    const image = await storeIfImage(label, await cut.png().toBuffer().catch(refuse), context);
    if (image) images.push(image);
  }
  const last = first - 1 + wanted.length;
  const more = last < pieces.length ? ` Go on with offset ${last + 1}.` : "";
  yield pieces.length > 1
    ? `[A picture in pieces: ${first} to ${last} of ${pieces.length}.${more}]`
    : "[A picture]";
  return { status: "completed", images };
}
