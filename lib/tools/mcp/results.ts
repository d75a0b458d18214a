import { z } from "zod";
import { asTerminalShows } from "../commands/terminal";

const text = z.string().optional().catch(undefined);
const part = z.object({
  type: text,
  text,
  uri: text,
  mimeType: text,
  resource: z.object({ text, uri: text }).optional(),
});

/** More lenient than the SDK's own, which drops a whole result for one part that it doesn't know. */
export const callResult = z.object({
  content: z.array(part).nullish(),
  structuredContent: z.unknown().optional(),
  isError: z.boolean().nullish(),
});

/** Only escape codes show that text was meant for a terminal. In any other, a `\r` ends a line. */
function plainText(text: string): string {
  return text.includes("\x1b") ? asTerminalShows(text) : text.replace(/\r(?!\n)/g, "\n");
}

export function outputOf({ content, structuredContent }: z.infer<typeof callResult>): string {
  const parts = content ?? [];
  const said = parts.map((own) => {
    if (own.type === "text") return plainText(own.text ?? "");
    if (own.type === "resource_link") return `[resource ${own.uri}]`;
    if (own.resource) return own.resource.text ?? `[binary resource ${own.resource.uri}]`;
    return `[${own.type} of type ${own.mimeType}, which can't be shown]`;
  });
  if (structuredContent == null || parts.some((own) => own.text?.trim())) return said.join("\n");
  return [JSON.stringify(structuredContent), ...said.filter((line) => line.trim())].join("\n");
}
