import { createHash } from "node:crypto";
import type { PromptPayload, ReplyPayload, ToolCall } from "@/lib/protocol/messages";
import type { TurnItem } from "@/lib/trace/context";
import type { WireRequest } from "./wire";

/** Signatures and encrypted reasoning mean something only to the model that made them. */
export function isOwnTurn(turn: TurnItem, { model }: WireRequest): boolean {
  return turn.provider === model.provider && turn.model_id === model.model_id;
}

/**
 * The id to send for each of Weft's: the provider's own where it fits and is still free, and
 * otherwise nine alphanumerics, which every provider takes. A longer context never changes one.
 */
export function wireCallIds({ context, model }: WireRequest, fits: RegExp): (toolCallId: string) => string {
  const ids = new Map<string, string>();
  const used = new Set<string>();
  for (const turn of context) {
    if (turn.role !== "assistant") continue;
    for (const call of turn.parts.filter(isCall)) {
      const own = turn.provider === model.provider ? call.fidelity?.call_id : undefined;
      let id = typeof own === "string" && fits.test(own) ? own : derivedId(call.tool_call_id);
      while (used.has(id)) id = derivedId(call.tool_call_id + id);
      used.add(id);
      ids.set(call.tool_call_id, id);
    }
  }
  return (toolCallId) => ids.get(toolCallId) ?? toolCallId;
}

function derivedId(seed: string): string {
  return createHash("sha256").update(seed).digest("base64").replace(/\W/g, "").slice(0, 9);
}

export function isCall(part: ReplyPayload): part is ToolCall {
  return part.type === "tool_call";
}

/** A model may have called a name that no provider would take back. */
export function wireToolName({ name }: ToolCall): string {
  return name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";
}

export type PromptPart = { text: string } | { mime_type: string; base64: string };

export function promptPart(content: PromptPayload, { images }: WireRequest): PromptPart {
  if (content.type === "text") return { text: content.text };
  if (content.path)
    return { text: `[The user attached a file. It is in the workspace at ${JSON.stringify(content.path)}.]` };
  const base64 = images.get(content.attachment_id);
  if (base64) return { mime_type: content.mime_type, base64 };
  return {
    text: `[The user attached the image ${JSON.stringify(content.name)}, which this model can't see.]`,
  };
}

export function dataUrl(image: { mime_type: string; base64: string }): string {
  return `data:${image.mime_type};base64,${image.base64}`;
}
