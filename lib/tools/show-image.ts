import { imageTypeOf } from "@/lib/common/image-type";
import { formatCount } from "@/lib/common/text";
import { CodedError } from "@/lib/engine/coded-error";
import { LIMITS } from "@/lib/protocol/limits";
import type { ToolImage } from "@/lib/protocol/messages";
import type { ToolContext, ToolRun } from "./tool";

/** Stores bytes for the model and the card, if they are a picture. The file may change, but the record mustn't. */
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

export async function* showImage(image: ToolImage): ToolRun {
  yield `[A picture: ${image.mime_type}, ${formatCount(image.size)} bytes]`;
  return { status: "completed", images: [image] };
}
