import { SUMMARY_INSTRUCTION } from "@/lib/engine/compaction";
import { notFound } from "@/lib/protocol/errors";
import { isType, type OmniMessage } from "@/lib/protocol/messages";
import type { ContextPiece, RebuiltRequest } from "@/lib/protocol/resources";
import { contentOf } from "@/lib/protocol/segments";
import { FORMATS } from "@/lib/providers/stream";
import { type ContextItem, shortenContext, userItem } from "@/lib/trace/context";
import { summarisable } from "@/lib/trace/plan";
import { contextOf, stateOf } from "@/lib/trace/state";
import { toWire } from "../settings/call-model";
import type { Catalog } from "../settings/catalog";

/** What the model was given at a `request_begin` or `compaction_begin`, by the functions that gave it. */
export async function rebuildRequest(
  trace: OmniMessage[],
  messageId: string,
  catalog: Catalog,
): Promise<RebuiltRequest> {
  const index = trace.findIndex(({ id }) => id === messageId);
  const begin = trace[index]?.payload;
  const state = stateOf(trace.slice(0, index));
  if (!state.meta || (begin?.type !== "request_begin" && begin?.type !== "compaction_begin"))
    throw notFound("request in this Trace");

  const context =
    begin.type === "request_begin"
      ? contextOf(state)
      : compactionContext(summarisable(state), trace.slice(index));
  const { provider, model_id } = begin;
  const { session_id, system_prompt, tools } = state.meta;
  const endpoint = catalog.endpoint(begin);
  const forbid_tools = begin.type === "compaction_begin" || undefined;
  const request = { session_id, model: catalog.model(begin), system_prompt, tools, context, forbid_tools };
  const wire = await toWire(catalog, request, async () => ({ mime_type: "image/*", base64: "…" }));
  const body = endpoint && FORMATS[endpoint.api].body(wire, endpoint.quirks);
  return { provider, model_id, system_prompt, tools, context: context.flatMap(piecesOf), body: body ?? null };
}

function compactionContext(old: ContextItem[], rest: OmniMessage[]): ContextItem[] {
  const shortened = rest.find((message) => isType(message, "compaction_end"))?.payload.shortened;
  return [
    ...(shortened ? shortenContext(old, shortened) : old),
    userItem("instruction", SUMMARY_INSTRUCTION),
  ];
}

function piecesOf(item: ContextItem): ContextPiece[] {
  if (item.role === "user") {
    const { content, source } = item;
    return [
      content.type === "text"
        ? { role: "user", kind: source, text: content.text }
        : { role: "user", kind: "attachment", text: content.name },
    ];
  }
  return [...item.parts, ...item.outputs].map((part) => ({
    role: part.type === "tool_call_output" ? "tool" : "assistant",
    kind: part.type,
    text: part.type === "tool_call" ? `${part.name} ${part.arguments}` : contentOf(part),
    ...("tool_call_id" in part && { tool_call_id: part.tool_call_id }),
  }));
}
