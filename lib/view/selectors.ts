import type { Totals } from "@/lib/protocol/events";
import { addToTotals, NO_TOTALS } from "@/lib/protocol/usage";
import type { Block, CallPart, PromptBlock, TurnBlock } from "./types";

export type CallState =
  "writing" | "queued" | "waiting" | "running" | "done" | "denied" | "failed" | "stopped";

export function callState({ status, verdict, output }: CallPart, isPending: boolean): CallState {
  if (status === "streaming") return "writing";
  if (status !== "completed") return status === "aborted" ? "stopped" : "failed";
  if (!verdict) return isPending ? "waiting" : "queued";
  if (verdict.decision === "deny" && verdict.by !== "engine") return "denied";
  if (!output || output.status === "streaming") return "running";
  return output.status === "completed" ? "done" : output.status === "aborted" ? "stopped" : "failed";
}

export function callsOf(blocks: Block[]): CallPart[] {
  return blocks.flatMap((block) =>
    block.type === "turn" ? block.parts.filter((part) => part.type === "call") : [],
  );
}

export function textOf({ parts }: TurnBlock): string {
  return parts.flatMap((part) => (part.type === "text" ? part.content : [])).join("\n\n");
}

/** A turn that is committed and calls no tool: the answer that a task ends with. */
export function isAnswer(block: Block): boolean {
  return (
    block.type === "turn" &&
    block.end?.status === "completed" &&
    !block.parts.some((part) => part.type === "call" && part.status === "completed")
  );
}

/** The blocks of the task that a block belongs to, up to it. Nothing, if its prompt isn't loaded. */
export function taskUpTo(blocks: Block[], id: string): [PromptBlock, ...Block[]] | undefined {
  const end = blocks.findLastIndex((block) => block.id === id);
  for (let start = end; start >= 0; start--) {
    const block = blocks[start];
    if (block?.type === "prompt" && !block.input[0]?.steer)
      return [block, ...blocks.slice(start + 1, end + 1)];
  }
  return undefined;
}

/** Counts subagents and compactions too. */
export function totalsOf(blocks: Block[], start: Totals = NO_TOTALS): Totals {
  return blocks.reduce((totals, block) => {
    const own = "usage" in block && block.usage ? addToTotals(totals, block.usage) : totals;
    return callsOf([block]).reduce((sum, call) => totalsOf(call.child?.blocks ?? [], sum), own);
  }, start);
}

/** How full the model's window is, as of the root's last request or summary. */
export function contextUse(blocks: Block[]): { tokens: number; window: number } | undefined {
  const last = blocks.findLast((block) =>
    block.type === "turn" ? block.usage : block.type === "compaction" && block.end?.summary,
  );
  if (!last || !("usage" in last) || !last.usage) return undefined;
  const { request, context_window } = last.usage;
  return { tokens: last.type === "turn" ? request.total : request.output, window: context_window };
}
