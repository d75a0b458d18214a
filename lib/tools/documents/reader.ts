import { buffer } from "node:stream/consumers";
import { describeError } from "@/lib/common/text";
import { codeOf } from "@/lib/engine/coded-error";
import { requireText } from "../text/encoding";
import { PAGE_CHARS, type Page, pageOf } from "../text/page";
import type { ResultOrError } from "../text/run-routine";
import type { DocumentRequest } from "./read-document";

// The program behind `readDocument`: the request is its argument, the bytes its input, and the reply its last line.

/** Nothing but paging can reach the middle of a fetched line, so none may be longer than a page. */
const OVERLONG = new RegExp(`(?<=^|\\n)[^\\n]{${PAGE_CHARS},}`, "g");

async function read(bytes: Buffer, { type, ...request }: DocumentRequest): Promise<Page> {
  if (type === "pdf") return (await import("./pdf")).pagesOfPdf(bytes, request);
  let { text } = requireText(request.file_path, bytes, request.encoding);
  if (type === "html") text = await (await import("./html")).markdownOf(text, request.file_path);
  const wrapped = text.replace(OVERLONG, (line) => line.replace(/.{10000}(?=.)/gu, "$&\n"));
  return pageOf(Buffer.from(wrapped), { ...request, encoding: "utf-8" });
}

const reply: ResultOrError<Page> = await read(
  await buffer(process.stdin),
  JSON.parse(process.argv[2] ?? ""),
).then(
  (result) => ({ result }),
  (error: unknown) => ({ code: codeOf(error, "tool_failed"), message: describeError(error) }),
);
process.stdout.write(`\n${JSON.stringify(reply)}`, () => process.exit());
