import type { PartialPayload, SegmentEvent, Status, StreamedPayload } from "./messages";

/** The one field of a streamed payload that deltas add to. */
export function contentOf(payload: StreamedPayload | PartialPayload): string {
  if ("text" in payload) return payload.text;
  if ("thinking" in payload) return payload.thinking;
  if ("arguments" in payload) return payload.arguments;
  return payload.output;
}

export function partialOf(
  start: PartialPayload,
  event_type: SegmentEvent,
  piece: string = "",
): PartialPayload {
  // Spelled out, because this runs for every delta and a spread is several times slower.
  switch (start.type) {
    case "partial_text":
      return { type: start.type, event_type, role: start.role, text: piece };
    case "partial_thinking":
      return { type: start.type, event_type, thinking: piece };
    case "partial_tool_call":
      return {
        type: start.type,
        event_type,
        tool_call_id: start.tool_call_id,
        name: start.name,
        arguments: piece,
      };
    case "partial_tool_call_output":
      return { type: start.type, event_type, tool_call_id: start.tool_call_id, output: piece };
  }
}

export function completeOf(start: PartialPayload, content: string, stop_reason: Status): StreamedPayload {
  switch (start.type) {
    case "partial_text":
      return { type: "text", role: start.role, text: content, stop_reason };
    case "partial_thinking":
      return { type: "thinking", thinking: content, stop_reason };
    case "partial_tool_call": {
      const { tool_call_id, name } = start;
      return { type: "tool_call", tool_call_id, name, arguments: content, stop_reason };
    }
    case "partial_tool_call_output": {
      const { tool_call_id } = start;
      return { type: "tool_call_output", tool_call_id, output: content, stop_reason };
    }
  }
}
