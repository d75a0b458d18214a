import { JsonScanner } from "@/lib/common/json";
import { describeError, ellipsize } from "@/lib/common/text";
import { Refused } from "@/lib/protocol/errors";
import { LIMITS } from "@/lib/protocol/limits";

const MAX_DEPTH = 32;

function tooLarge(): Refused {
  return new Refused(
    413,
    "body_too_large",
    `The request body is over the limit of ${LIMITS.bodyBytes / 2 ** 20} MB.`,
  );
}

/** A request's JSON, within the limits. No body counts as `{}`. */
export async function readJson(request: Request): Promise<unknown> {
  if (Number(request.headers.get("content-length")) > LIMITS.bodyBytes) throw tooLarge();
  const text = await readText(request);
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

async function readText({ body }: Request): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    // Cancelling would drop the connection before the refusal is sent.
    for await (const chunk of body?.values({ preventCancel: true }) ?? []) {
      size += chunk.byteLength;
      if (size > LIMITS.bodyBytes) break;
      chunks.push(chunk);
    }
    if (size <= LIMITS.bodyBytes)
      return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
  } catch {
    throw new Refused(400, "invalid_json", "The body is cut short or isn't UTF-8.");
  }
  throw tooLarge();
}
