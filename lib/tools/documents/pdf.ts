import { fileURLToPath } from "node:url";
import { getDocumentProxy } from "unpdf";
import { describeError, keepEnds } from "@/lib/common/text";
import { CodedError } from "@/lib/engine/coded-error";
import { LIMITS } from "@/lib/protocol/limits";
import { PAGE_CHARS, type Page, type PageRequest } from "../text/page";
import { describePage } from "./pdf-page";
import type { Pictures } from "./pictures";

const NO_TEXT =
  "[It has no text and no picture. To see any drawing on it, turn it into an image with a command such as pdftoppm.]";
const UNSEEN = " Pictures beside text are left out. To see a page's, read it with limit 1.";
/** Many Chinese, Japanese and Korean fonts refer to these. The build puts them beside this program. */
const CHARACTER_MAPS = fileURLToPath(new URL("cmaps/", import.meta.url));

// Node 20 lacks this, and without it pdf.js ends a page's drawing at its first font, in silence.
Object(ArrayBuffer.prototype).transferToFixedLength ??= function (
  this: ArrayBuffer,
  length = this.byteLength,
): ArrayBuffer {
  const bytes = new Uint8Array(length);
  bytes.set(new Uint8Array(this).subarray(0, length));
  return bytes.buffer;
};

/** The text of as many pages as fit into one output. `first` and `limit` count pages. */
export async function pagesOfPdf(
  bytes: Buffer,
  { file_path, first, limit }: PageRequest,
  pictures: Pictures,
): Promise<Page> {
  const refuse = (error: unknown): never => {
    // The parser wraps the RangeError that the limit on memory causes.
    if (describeError(error).includes("allocation failed"))
      throw new CodedError("document_too_complex", `${file_path} unpacks to more than the limit on memory.`);
    throw Object(error).name === "PasswordException"
      ? new CodedError(
          "pdf_encrypted",
          `${file_path} is an encrypted PDF, which needs a password. Ask for a copy without one.`,
        )
      : new CodedError("pdf_broken", `${file_path} is a broken PDF, or none at all: ${describeError(error)}`);
  };
  const pdf = await getDocumentProxy(new Uint8Array(bytes), {
    verbosity: 0,
    cMapUrl: CHARACTER_MAPS,
    cMapPacked: true,
    // unpdf would otherwise find fonts in a checkout that an installed package lacks.
    standardFontDataUrl: undefined,
  }).catch(refuse);
  const { numPages } = pdf;
  if (first > numPages)
    throw new CodedError(
      "invalid_arguments",
      `${file_path} has only ${numPages} pages. Give an offset up to that.`,
    );

  const isAlone = limit === 1 || first === numPages;
  let text = "";
  let last = first - 1;
  while (last < Math.min(numPages, first - 1 + limit)) {
    const words = await pdf
      .getPage(last + 1)
      .then((page) => describePage(page, pictures, isAlone))
      .catch(refuse);
    const page = `[Page ${last + 1}]\n${words || NO_TEXT}\n\n`;
    if (
      text &&
      (text.length + page.length > PAGE_CHARS ||
        pictures.numbersIn(text + page).length > LIMITS.imagesInOutput)
    )
      break;
    text += page;
    last++;
  }
  const more = last < numPages ? ` Go on with offset ${last + 1}.` : "";
  // To find a page's pictures, pdf.js decodes them, which for many pages takes too long.
  const unseen = !isAlone && /\/Subtype\s*\/Image/.test(bytes.toString("latin1")) ? UNSEEN : "";
  const note = `[Pages ${first} to ${last} of ${numPages}.${more}${unseen}]`;
  return { text: keepEnds(text, PAGE_CHARS), note, lines: { first, last, total: numPages } };
}
