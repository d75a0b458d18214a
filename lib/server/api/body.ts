import { JsonScanner } from "@/lib/common/json";
import { describeError, ellipsize } from "@/lib/common/text";
import { Refused } from "@/lib/protocol/errors";

const MAX_DEPTH = 32;

function tooLarge(maxBytes: number): Refused {
  const limit = maxBytes < 2 ** 20 ? `${maxBytes / 2 ** 10} KB` : `${maxBytes / 2 ** 20} MB`;
  return new Refused(413, "body_too_large", `The request body is over the limit of ${limit}.`);
}

/** A request's JSON, within the limits. No body counts as `{}`. */
export async function readJson(request: Request, maxBytes: number): Promise<unknown> {
  if (Number(request.headers.get("content-length")) > maxBytes) throw tooLarge(maxBytes);
  const text = await readText(request, maxBytes);
  if (!text.trim()) return {};

  const scanner = new JsonScanner();
  scanner.feed(text);
  if (scanner.deepest > MAX_DEPTH)
    throw new Refused(400, "invalid_json", `The body is nested deeper than ${MAX_DEPTH} levels.`);
  try {
    return JSON.parse(text);
  } catch (error) {
    // V8 quotes the text around the fault, which may be a key.
    const why = describeError(error).replace(/, (\.\.\.)?".*$/s, "");
    throw new Refused(400, "invalid_json", `The body isn't valid JSON: ${ellipsize(why, 120)}`);
  }
}

async function readText({ body }: Request, maxBytes: number): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    // Cancelling would drop the connection before the refusal is sent.
    for await (const chunk of body?.values({ preventCancel: true }) ?? []) {
      size += chunk.byteLength;
      if (size > maxBytes) break;
      chunks.push(chunk);
    }
    if (size <= maxBytes) return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
  } catch {
    throw new Refused(400, "invalid_json", "The body is cut short or isn't UTF-8.");
  }
  throw tooLarge(maxBytes);
}
