import { isRecord, parseObject } from "@/lib/common/json";
import { argumentsToRun, type OmniMessage, type ToolCall } from "@/lib/protocol/messages";
import type { SearchHit } from "@/lib/protocol/resources";
import { shownText } from "./shown-text";

/** The types of entries that can have something to find. */
export const SEARCHED_TYPES = ["text", "attachment", "tool_call", "tool_call_output"];

interface Searchable {
  kind: SearchHit["kind"];
  text: string;
}

/** What a search finds of a message. */
export function searchableOf({ payload, origin }: OmniMessage): Searchable | undefined {
  switch (payload.type) {
    case "text": {
      if (payload.superseded) return undefined;
      // A prompt shows as it was typed, and a reply as Markdown.
      const isPrompt = payload.role === "user";
      const text = isPrompt ? payload.text : shownText(payload.text);
      return { kind: origin ? "subagent" : isPrompt ? "prompt" : "reply", text };
    }
    case "attachment":
      return { kind: "attachment", text: payload.name };
    case "tool_call":
      return ofCall(payload);
    case "tool_call_output": {
      // A file tool, which has a diff, names its file in the call already.
      const changed = payload.diff ? [] : (payload.changes ?? []).map(({ path }) => path);
      return { kind: "output", text: [payload.output, ...changed].join("\n") };
    }
    default:
      return undefined;
  }
}

function ofCall(call: ToolCall): Searchable {
  const input = parseObject(argumentsToRun(call)) ?? {};
  const text = stringsIn(input).join("\n");
  if (call.name === "exec_command")
    return { kind: "command", text: stringsIn([input.cmd, input.description]).join("\n") };
  if (call.name === "run_subagent") return { kind: "subagent", text };
  return typeof input.file_path === "string"
    ? { kind: "file", text: input.file_path }
    : { kind: "call", text };
}

function stringsIn(value: unknown, depth = 0): string[] {
  if (typeof value === "string") return [value];
  const parts = depth < 8 && (isRecord(value) || Array.isArray(value)) ? Object.values(value) : [];
  return parts.flatMap((part) => stringsIn(part, depth + 1));
}
