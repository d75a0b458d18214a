import { formatCount } from "@/lib/common/text";
import { LIMITS } from "@/lib/protocol/limits";
import type { BlockStart, Fault } from "./ports";

export function tooLarge(limit: number, what: string): Fault {
  return {
    kind: "permanent",
    code: "reply_too_large",
    message: `The model's reply passed the limit of ${formatCount(limit)} ${what}.`,
  };
}

/** Counts a reply against its limits. Each method returns the fault that ends a reply which has passed one. */
export class ReplySize {
  private blocks = 0;
  private calls = 0;
  private characters = 0;

  addBlock(kind: BlockStart["kind"]): Fault | undefined {
    if (kind === "tool_call" && ++this.calls > LIMITS.replyCalls)
      return tooLarge(LIMITS.replyCalls, "tool calls");
    return ++this.blocks > LIMITS.replyBlocks ? tooLarge(LIMITS.replyBlocks, "blocks") : undefined;
  }

  addText(piece: string): Fault | undefined {
    this.characters += piece.length;
    return this.characters > LIMITS.replyChars ? tooLarge(LIMITS.replyChars, "characters") : undefined;
  }
}
