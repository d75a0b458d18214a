import { z } from "zod";
import { asTerminalShows } from "../commands/terminal";
import { blocksOf, fenced, markdownOfHtml } from "./markdown";
import type { Pictures } from "./pictures";

/** A text is stored whole or as its lines. */
const text = z.union([z.string(), z.array(z.string()).transform((lines) => lines.join(""))]).catch("");
const bundle = z.record(z.string(), z.unknown());
const output = z.object({
  text,
  data: bundle.optional(),
  traceback: z.array(z.string()).optional(),
  ename: text,
  evalue: text,
});
const notebook = z.object({
  metadata: z.object({ language_info: z.object({ name: text }).optional() }).catch({}),
  cells: z.array(
    z.object({
      cell_type: z.string(),
      source: text,
      outputs: z.array(output).default([]),
      attachments: z.record(z.string(), bundle).nullish(),
    }),
  ),
});

const PICTURE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

export function markdownOfNotebook(json: string, pictures: Pictures): string {
  const { data } = notebook.safeParse(JSON.parse(json));
  if (!data) throw new Error("It has no cells as version 4 of the format has them.");
  const cells = data.cells.map(({ cell_type, source, outputs, attachments }, index) =>
    blocksOf(
      `## Cell ${index + 1}, ${cell_type}`,
      cell_type === "markdown"
        ? source.replace(/data:image\/\w+;base64,([\w+/=]{100,})/g, (_, base64: string) =>
            pictures.markFor(Buffer.from(base64, "base64")),
          )
        : fenced(source, cell_type === "code" ? data.metadata.language_info?.name : ""),
      ...Object.entries(attachments ?? {}).map(([name, forms]) => describeForms(forms, pictures, name)),
      outputs.length > 0 && "Output:",
      ...outputs.map((own) => {
        if (own.data) return describeForms(own.data, pictures);
        const printed = own.traceback?.join("\n") || (own.ename ? `${own.ename}: ${own.evalue}` : own.text);
        return fenced(asTerminalShows(printed));
      }),
    ),
  );
  return blocksOf(...cells);
}

/** A result is stored in several forms, of which this gives the most telling. */
function describeForms(forms: Record<string, unknown>, pictures: Pictures, name?: string): string {
  const form = (type: string): string => text.parse(forms[type]);
  const [picture, plain, html] = [
    PICTURE_TYPES.map(form).find(Boolean),
    form("text/plain"),
    form("text/html"),
  ];
  if (picture) return pictures.markFor(Buffer.from(picture, "base64"), name);
  // Python prints an object that it can't show as `<Figure …>`.
  const isTelling = plain && !/^<.*>$/s.test(plain.trim());
  const rich =
    form("text/markdown") ||
    ((!isTelling || html.includes("<table")) && markdownOfHtml(html)) ||
    form("text/latex");
  if (rich || isTelling) return rich || fenced(asTerminalShows(plain));
  if (forms["application/json"]) return fenced(JSON.stringify(forms["application/json"], null, 1), "json");
  const others = Object.keys(forms).filter((type) => type !== "text/plain");
  return blocksOf(
    plain && fenced(plain),
    others.length > 0 && `[An output that can't be shown here: ${others.join(", ")}]`,
  );
}
