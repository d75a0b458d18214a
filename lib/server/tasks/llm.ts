import { Readable } from "node:stream";
import type { LlmEvent, LlmRequest } from "@/lib/engine/ports";
import type { ModelChoice } from "@/lib/protocol/resources";
import { streamDemo } from "@/lib/providers/demo/model";
import { streamFrom } from "@/lib/providers/stream";
import type { WireRequest } from "@/lib/providers/wire";
import { userItem } from "@/lib/trace/context";
import type { Catalog } from "../setup/catalog";

const ASK_TIMEOUT_MS = 60_000;

/** Gives an image's data in base64. */
export type ImageLoader = (attachmentId: string) => Promise<string>;

export async function toWire(
  catalog: Catalog,
  request: LlmRequest,
  loadImage?: ImageLoader,
): Promise<WireRequest> {
  const info = catalog.describe(request.model);
  const images = new Map<string, string>();
  for (const item of request.context) {
    if (
      !loadImage ||
      !info.images ||
      item.role !== "user" ||
      item.content.type !== "attachment" ||
      item.content.path
    )
      continue;
    images.set(item.content.attachment_id, await loadImage(item.content.attachment_id));
  }
  return { ...request, info, images };
}

/** Sends a request to the provider that it names. The demo never stands in for one that is gone. */
export function generate(
  catalog: Catalog,
  request: LlmRequest,
  signal: AbortSignal,
  loadImage?: ImageLoader,
): AsyncIterable<LlmEvent> {
  const provider = catalog.find(request.model.provider);
  if (!provider) {
    const message = `The provider ${JSON.stringify(request.model.provider)} isn't set up any more: choose another model, or add it again in Settings.`;
    return Readable.from([{ type: "fault", fault: { kind: "permanent", message } } satisfies LlmEvent]);
  }
  const endpoint = catalog.endpoint(provider);
  return endpoint
    ? streamFrom(endpoint, toWire(catalog, request, loadImage), signal)
    : streamDemo(request, signal);
}

/** One user message, no tools, no retries, and no Trace. */
export async function askOnce(
  catalog: Catalog,
  choice: ModelChoice,
  prompt: string,
): Promise<{ text: string } | { error: string }> {
  const model = catalog.model({ ...choice, effort: null });
  const request = {
    session_id: crypto.randomUUID(),
    model,
    system_prompt: "",
    tools: [],
    context: [userItem("prompt", prompt)],
  };
  const signal = AbortSignal.timeout(ASK_TIMEOUT_MS);
  const textBlocks = new Set<number>();
  let text = "";
  for await (const event of generate(catalog, request, signal)) {
    if (event.type === "fault")
      return {
        error: signal.aborted
          ? `No whole reply came within ${ASK_TIMEOUT_MS / 1000} s.`
          : event.fault.message,
      };
    if (event.type === "open" && event.kind === "text") textBlocks.add(event.block);
    if (event.type === "delta" && textBlocks.has(event.block)) text += event.piece;
    if (event.type === "finish" && event.reason === "refusal") text = "";
  }
  return { text };
}
