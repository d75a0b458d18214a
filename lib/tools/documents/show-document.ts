import { storeIfImage } from "../show-image";
import type { ToolContext, ToolRun } from "../tool";
import type { DocumentPage } from "./read-document";

/** Gives the model a part of a document, with its pictures. */
export async function* showDocument({ text, note, pictures }: DocumentPage, context: ToolContext): ToolRun {
  yield text;
  const stored = pictures.map(({ number, base64 }) =>
    storeIfImage(`Picture ${number}`, Buffer.from(base64, "base64"), context),
  );
  const images = (await Promise.all(stored)).filter((image) => image !== undefined);
  return { status: "completed", note, ...(images.length > 0 && { images }) };
}
