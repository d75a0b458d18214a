import type { Effort, ReplyPayload } from "@/lib/protocol/messages";
import type { TurnItem } from "@/lib/trace/context";
import { isOwnTurn, outputLimit, promptParts, wireCallIds, wireToolName } from "../replay";
import { portableTool } from "../tool-schema";
import type { WireRequest } from "../wire";
import { type ClaudeFamily, claudeFamilyOf } from "./models";

type Block = { type: string } & Record<string, unknown>;

interface Message {
  role: "user" | "assistant";
  content: Block[];
}

const CALL_ID = /^[\w-]{1,64}$/;
const CACHE = { type: "ephemeral" };
const OTHER_MAKER: ClaudeFamily = { maxTokens: 8192, thinking: "budget" };
/** Without `display`, thinking and the notes between calls come without their text. */
const ADAPTIVE = { type: "adaptive", display: "summarized" };
const MIN_BUDGET = 1024;
const BUDGET_SHARES: Record<Effort, number> = { none: 0, low: 0.1, medium: 0.35, high: 0.75 };

export function anthropicBody(request: WireRequest): Record<string, unknown> {
  const { model, tools, system_prompt } = request;
  const family = claudeFamilyOf(model.model_id) ?? OTHER_MAKER;
  const max_tokens = outputLimit(request, family.maxTokens);
  const messages = messagesOf(request);
  // The previous request ended at the second mark, so its cache entry is found however long the turn.
  for (const { content } of messages.filter(({ role }) => role === "user").slice(-2)) {
    Object.assign(content.at(-1) ?? {}, { cache_control: CACHE });
  }
  return {
    model: model.model_id,
    max_tokens,
    ...(system_prompt.trim() && { system: [{ type: "text", text: system_prompt, cache_control: CACHE }] }),
    ...(tools.length > 0 && {
      ...(request.forbid_tools && { tool_choice: { type: "none" } }),
      tools: tools.map(portableTool).map(({ name, description, parameters }) => ({
        name,
        description,
        input_schema: parameters,
        ...(family !== OTHER_MAKER && { eager_input_streaming: true }),
      })),
    }),
    messages,
    stream: true,
    ...thinkingParameters(family, model.effort, max_tokens, messages),
  };
}

function thinkingParameters(
  { thinking: style, off }: ClaudeFamily,
  effort: Effort | null,
  maxTokens: number,
  messages: Message[],
): Record<string, unknown> {
  if (effort === "none" && off) return { thinking: { type: off } };
  if (!effort || effort === "none") return style === "by_default" ? { thinking: { ...ADAPTIVE } } : {};
  if (style === "none") return {};
  if (style !== "budget") return { thinking: { ...ADAPTIVE }, output_config: { effort } };
  if (maxTokens <= MIN_BUDGET || beganWithoutThinking(messages)) return {};
  return {
    thinking: {
      type: "enabled",
      budget_tokens: Math.max(MIN_BUDGET, Math.floor(maxTokens * BUDGET_SHARES[effort])),
    },
  };
}

/** Budgeted thinking can't be switched on in the middle of a tool loop, as after a change of model. */
function beganWithoutThinking(messages: Message[]): boolean {
  const prompt = messages.findLastIndex(
    ({ role, content }) => role === "user" && content[0]?.type !== "tool_result",
  );
  const opening = messages[prompt + 1]?.content[0];
  return opening !== undefined && !opening.type.endsWith("thinking");
}

function messagesOf(request: WireRequest): Message[] {
  const idOf = wireCallIds(request, CALL_ID);
  const messages: Message[] = [];
  const add = (role: Message["role"], content: Block[]): void => {
    const last = messages.at(-1);
    if (last?.role === role) last.content.push(...content);
    else if (content.length > 0) messages.push({ role, content });
  };

  for (const item of request.context) {
    if (item.role === "user") {
      for (const part of promptParts(item, request))
        if ("text" in part) add("user", textBlocks(part.text));
        else
          add("user", [
            { type: "image", source: { type: "base64", media_type: part.mime_type, data: part.base64 } },
          ]);
      continue;
    }
    add("assistant", replyBlocks(item, request, idOf));
    add(
      "user",
      item.outputs.map(({ tool_call_id, output, stop_reason }) => ({
        type: "tool_result",
        tool_use_id: idOf(tool_call_id),
        content: output.trim() ? output : "[only white space]",
        ...(stop_reason !== "completed" && { is_error: true }),
      })),
    );
  }
  return messages;
}

function replyBlocks(turn: TurnItem, request: WireRequest, idOf: (id: string) => string): Block[] {
  const signed = isOwnTurn(turn, request) && !turn.prefix_changed;
  const blocks = turn.parts.flatMap((part): Block[] => {
    if (part.type === "text") return textBlocks(part.text);
    if (part.type === "thinking") return signed ? thinkingBlocks(part) : [];
    return [
      {
        type: "tool_use",
        id: idOf(part.tool_call_id),
        name: wireToolName(part),
        input: JSON.parse(part.arguments),
      },
    ];
  });
  // A message may not end in thinking, as one that ran out of tokens there would.
  return blocks.slice(0, blocks.findLastIndex(({ type }) => !type.endsWith("thinking")) + 1);
}

function thinkingBlocks({ thinking, fidelity }: Extract<ReplyPayload, { type: "thinking" }>): Block[] {
  if (fidelity?.redacted_thinking) return [{ type: "redacted_thinking", data: fidelity.redacted_thinking }];
  return fidelity?.signature ? [{ type: "thinking", thinking, signature: fidelity.signature }] : [];
}

function textBlocks(text: string): Block[] {
  return text.trim() ? [{ type: "text", text }] : [];
}
