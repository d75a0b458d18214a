import { z } from "zod";
import { parseObject } from "@/lib/common/json";
import type { Fault } from "@/lib/engine/ports";
import { overflowFault } from "./faults";
import { atRoot, readBody, send } from "./http";
import { maybe, text } from "./lenient";
import { chatBody } from "./openai-chat/request";
import type { Endpoint, WireRequest } from "./wire";

const IMAGE_BYTES = 8000;

const chatMessage = z.object({
  role: z.string(),
  reasoning: text,
  content: maybe(
    z.union([z.string(), z.array(z.object({ text, image_url: maybe(z.object({ url: z.string() })) }))]),
  ),
  tool_calls: maybe(z.array(z.object({ function: z.object({ name: z.string(), arguments: z.string() }) }))),
});

/**
 * Over its compatible APIs, Ollama drops the oldest messages that don't fit, and says nothing. Its own
 * API can refuse instead, so a request that may not fit goes there first, for one token. That also fills
 * the prompt cache that the real request then uses.
 */
export async function ollamaOverflow(
  endpoint: Endpoint,
  request: WireRequest,
  signal: AbortSignal,
): Promise<Fault | undefined> {
  const { model, info, images, context, system_prompt, tools } = request;
  // A token is at least a byte, and the JSON around the text outweighs a template's marks.
  const mostTokens =
    Buffer.byteLength(JSON.stringify([system_prompt, tools, context])) + images.size * IMAGE_BYTES;
  if (mostTokens < Math.min(model.context_window, info.served_window ?? 0)) return undefined;

  const body = chatBody(request, endpoint.quirks);
  const response = await send(atRoot(endpoint), "/api/chat", signal, {
    model: model.model_id,
    messages: z.array(chatMessage).parse(body.messages).map(nativeMessage),
    tools: body.tools,
    stream: false,
    truncate: false,
    options: { num_predict: 1 },
  });
  const said = JSON.stringify(await readBody(response, 64 * 1024));
  const isTooLong = response.statusCode >= 400 && /exceeds the (available )?context/.test(said);
  return isTooLong
    ? overflowFault("The input is longer than the window that the model is loaded with.", endpoint)
    : undefined;
}

function nativeMessage({ role, content, reasoning, tool_calls }: z.infer<typeof chatMessage>): unknown {
  const parts = typeof content === "string" ? [{ text: content, image_url: null }] : (content ?? []);
  return {
    role,
    thinking: reasoning,
    content: parts.flatMap((part) => part.text ?? []).join("\n\n"),
    images: parts.flatMap(({ image_url }) => image_url?.url.split(",")[1] ?? []),
    tool_calls: tool_calls?.map((call) => ({
      function: { ...call.function, arguments: parseObject(call.function.arguments) },
    })),
  };
}
