import { ellipsize, keepEnds } from "@/lib/common/text";
import type { ContextItem } from "./context";

const FINDINGS_CHARS = 20_000;
const OUTPUT_CHARS = 1500;

/** What a session that never gave its answer had said and found. Empty if it got nowhere. */
export function findingsIn(context: ContextItem[]): string {
  const found = context.flatMap(describeItem).join("\n\n");
  return found && `What the subagent had found so far:\n\n${keepEnds(found, FINDINGS_CHARS)}`;
}

function describeItem(item: ContextItem): string[] {
  if (item.role === "user") {
    const isOwn = item.source === "summary" || item.source === "turn_aborted";
    // An interruption of nothing is only its two tags and its lead.
    const lines = isOwn && item.content.type === "text" ? item.content.text.split("\n").slice(2, -1) : [];
    return lines.length > 0 ? [lines.join("\n").trim()] : [];
  }
  return item.parts.flatMap((part) => {
    if (part.type !== "tool_call") return part.type === "text" && part.text.trim() ? part.text : [];
    const output = item.outputs.find(({ tool_call_id }) => tool_call_id === part.tool_call_id)?.output ?? "";
    return `${part.name} ${ellipsize(part.arguments, 200)} gave:\n${keepEnds(output.trim(), OUTPUT_CHARS)}`;
  });
}
