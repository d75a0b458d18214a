import { z } from "zod";
import { headOf } from "@/lib/common/text";
import { documentTypeOf, readDocument } from "./documents/read-document";
import { showDocument } from "./documents/show-document";
import { isPicture, showPicture } from "./show-image";
import { defineTool, type ToolRun } from "./tool";
import { charsetOf } from "./web/charset";
import { download, isFetchable } from "./web/download";

const ERROR_PAGE_CHARS = 2000;

export const webFetch = defineTool({
  name: "web_fetch",
  description: "Fetches a public web page as Markdown, or any file that read_file reads.",
  schema: z.object({
    url: z
      .string()
      .trim()
      .max(8000)
      .refine(isFetchable, "must be a whole http or https address, without a password"),
    offset: z.int().min(0).optional().describe("Where to go on"),
  }),
  effect: ({ url = "" }) => ({ reaches: { host: URL.parse(url)?.host ?? "" } }),
  async *run({ url: address, offset }, context): ToolRun {
    const fetched = await download(new URL(address), context.chat.hosts.way.WEFT_FETCH_ALLOW, context.signal);
    if ("redirect" in fetched) {
      yield `It redirects to another host. To go on, fetch ${fetched.redirect.href}`;
      return { status: "completed", code: "redirected" };
    }
    const { url, status, contentType, bytes } = fetched;
    const isOk = status < 300;
    if (isOk && isPicture(bytes))
      return yield* showPicture(
        url.pathname.split("/").at(-1) || url.host,
        bytes,
        { first: offset || 1 },
        context,
      );

    const start = bytes.toString("latin1", 0, 1024);
    const isHtml = contentType
      ? /^(text\/html|application\/xhtml)/i.test(contentType)
      : /^\s*<(!doctype )?html/i.test(start);
    // A page about a file, such as GitHub's, has the file's ending too.
    const type =
      documentTypeOf(isHtml ? "" : url.pathname, bytes) ??
      (/^application\/pdf/i.test(contentType) ? "pdf" : isHtml ? "html" : "text");
    const encoding = charsetOf(contentType, bytes, isHtml);
    const request = {
      type,
      file_path: url.href,
      first: (isOk && offset) || 1,
      limit: 100_000,
      encoding,
    } as const;
    const reading = readDocument(bytes, request, context.signal);
    if (!isOk) {
      yield headOf((await reading.catch(() => undefined))?.text ?? "", ERROR_PAGE_CHARS);
      return {
        status: "failed",
        code: "http_status",
        note: `[${url.host} answered with the status ${status}.]`,
      };
    }
    return yield* showDocument(await reading, context);
  },
});
