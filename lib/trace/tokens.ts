import type { SessionMeta } from "@/lib/protocol/messages";
import { contentOf } from "@/lib/protocol/segments";
import type { ContextItem } from "./context";

const IMAGE_TOKENS = 1500;
const NON_ASCII = /[\u0080-\uffff]/g;

/** A rough count: four ASCII characters to a token, and one token for any other character. */
export function estimateTokens(text: string): number {
  const ascii = text.replace(NON_ASCII, "").length;
  return Math.ceil(ascii / 4) + text.length - ascii;
}

export function estimateContext(context: ContextItem[]): number {
  let tokens = 0;
  for (const item of context) {
    const pieces = item.role === "user" ? [item.content] : [...item.parts, ...item.outputs];
    for (const piece of pieces) {
      tokens += piece.type === "attachment" ? IMAGE_TOKENS : estimateTokens(contentOf(piece));
    }
  }
  return tokens;
}

export function estimatePreamble(meta: Pick<SessionMeta, "system_prompt" | "tools">): number {
  return estimateTokens(meta.system_prompt + JSON.stringify(meta.tools));
}
