import { untilAvailable } from "@/db/until-available";
import type { Llm, LlmEvent } from "@/lib/engine/ports";
import type { ImageCache } from "@/lib/providers/image-cache";
import { type ImageLoader, imageForModel } from "@/lib/providers/images";
import { readAttachment } from "@/lib/store/sessions/attachments";
import type { Services } from "../services";
import { generate } from "../settings/call-model";
import type { Configuration } from "../settings/configuration";
import type { Channel } from "./channel";

export interface ModelParts {
  services: Services;
  configuration: Configuration;
  images: ImageCache;
}

/** The model of one task. It follows the chat's settings and the providers as they change. */
export function taskModel(
  { services, configuration, images }: ModelParts,
  channel: Channel,
  leaseEnded: AbortSignal,
): Llm {
  const loadImage: ImageLoader = (id) =>
    images.get(id, async () => {
      const read = (): ReturnType<typeof readAttachment> =>
        readAttachment(services.connection, channel.session.id, id);
      const { data, mime_type } = await untilAvailable(read, leaseEnded);
      return imageForModel(data, mime_type);
    });
  return {
    learnModel: () => configuration.latest.catalog.learn(channel.session, { load: true }),
    currentModel: () => configuration.latest.catalog.model(channel.session),
    streamGenerate: (request, signal) =>
      readingBeforeCalls(generate(configuration.latest.catalog, request, signal, loadImage), channel),
  };
}

/** A model may be silent for long. Its call is decided by the mode and the rules of now, though no signal came meanwhile. */
function readingBeforeCalls(events: AsyncIterable<LlmEvent>, channel: Channel): AsyncIterable<LlmEvent> {
  const source = events[Symbol.asyncIterator]();
  const pass = (
    next: IteratorResult<LlmEvent>,
  ): IteratorResult<LlmEvent> | Promise<IteratorResult<LlmEvent>> =>
    !next.done && next.value.type === "open" && next.value.kind === "tool_call"
      ? channel.read().then(() => next)
      : next;
  return {
    [Symbol.asyncIterator]: () => ({
      next: () => source.next().then(pass),
      return: source.return?.bind(source),
    }),
  };
}
