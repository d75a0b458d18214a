import { buffer } from "node:stream/consumers";
import { describeError } from "@/lib/common/text";
import { CodedError, codeOf } from "@/lib/engine/coded-error";
import { LIMITS } from "@/lib/protocol/limits";
import { requireText } from "../text/encoding";
import { PAGE_CHARS, type Page, type PageRequest, pageOf } from "../text/page";
import type { ResultOrError } from "../text/run-routine";
import { Pictures } from "./pictures";
import type { DocumentPage, DocumentRequest } from "./read-document";

// The program behind `readDocument`: the request is its argument, the bytes its input, and the reply its last line.

/** Nothing but paging can reach the middle of a fetched line, so none may be longer than a page. */
const OVERLONG = new RegExp(`(?<=^|\\n)[^\\n]{${PAGE_CHARS},}`, "g");

async function read(bytes: Buffer, { type, ...request }: DocumentRequest): Promise<DocumentPage> {
  const pictures = new Pictures();
  const page =
    type === "pdf"
      ? await (await import("./pdf")).pagesOfPdf(bytes, request, pictures)
      : partOf(await markdownOf(bytes, { type, ...request }, pictures), request, pictures);
  return { ...page, pictures: pictures.shownIn(page.text) };
}

async function markdownOf(
  bytes: Buffer,
  { type, file_path, encoding }: DocumentRequest,
  pictures: Pictures,
): Promise<string> {
  const textOf = (): string => requireText(file_path, bytes, encoding).text;
  if (type === "text") return textOf();
  if (type === "html") return (await import("./html")).markdownOf(textOf(), file_path);
  try {
    if (type === "notebook") return (await import("./notebook")).markdownOfNotebook(textOf(), pictures);
    return (await (await import("./office")).markdownOfOffice(bytes, pictures)) || "[It has no text.]";
  } catch (error) {
    throw new CodedError(
      "document_broken",
      `${file_path} can't be read as ${type === "notebook" ? "a notebook" : "an Office document"}. ${describeError(error)}`,
    );
  }
}

/** A part ends before the line that would bring one picture too many. */
function partOf(markdown: string, request: PageRequest, pictures: Pictures): Page {
  const wrapped = markdown.replace(OVERLONG, (line) => line.replace(/.{10000}(?=.)/gu, "$&\n"));
  const pageWith = (limit: number): Page =>
    pageOf(Buffer.from(wrapped), { ...request, limit, encoding: "utf-8" });
  const page = pageWith(request.limit);
  const excess = pictures.numbersIn(page.text)[LIMITS.imagesInOutput];
  return excess
    ? pageWith(
        Math.max(
          1,
          page.text.split("\n").findIndex((line) => pictures.numbersIn(line).includes(excess)),
        ),
      )
    : page;
}

const reply: ResultOrError<DocumentPage> = await read(
  await buffer(process.stdin),
  JSON.parse(process.argv[2] ?? ""),
).then(
  (result) => ({ result }),
  (error: unknown) => ({ code: codeOf(error, "tool_failed"), message: describeError(error) }),
);
process.stdout.write(`\n${JSON.stringify(reply)}`, () => process.exit());
