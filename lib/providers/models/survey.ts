import { z } from "zod";
import { EFFORTS } from "@/lib/protocol/choices";
import type { Effort } from "@/lib/protocol/messages";
import { askJson, atRoot } from "../http";
import { count, maybe, text } from "../lenient";
import type { Endpoint } from "../wire";
import { listModels, type ServedModel } from "./list";

const ASK_MS = 3000;

const ollamaLoaded = z.object({ models: z.array(z.object({ name: z.string(), context_length: count })) });
const ollamaShown = z.object({ capabilities: z.array(z.string()), parameters: text });
const llamaCppProps = z.object({ default_generation_settings: z.object({ n_ctx: z.int().positive() }) });
const lmStudioList = z.object({
  models: z.array(
    z.object({
      key: z.string(),
      loaded_instances: z.array(z.object({ id: text, config: z.object({ context_length: count }) })),
      capabilities: maybe(z.object({ vision: maybe(z.boolean()) })),
    }),
  ),
});
const olderLmStudioList = z.object({
  data: z.array(z.object({ id: z.string(), state: z.string(), loaded_context_length: count })),
});

export interface SurveyOptions {
  /** Has Ollama load the model, since only a loaded one has a window. */
  load: boolean;
}

/** What a server says of a model, and of others where it costs nothing more. Rejects if the server is away. */
export async function surveyServer(
  provider: Endpoint,
  id: string,
  options: SurveyOptions,
): Promise<ServedModel[]> {
  const endpoint = { ...provider, idleMs: provider.quirks.selfHosted ? ASK_MS : 4 * ASK_MS };
  const listed = await listModels(endpoint, endpoint.idleMs).catch((error: unknown) => {
    if (Object(error).cause === "away") throw error;
    return [];
  });
  // llama.cpp serves its one model under any name.
  const only = listed.length === 1 && listed[0]?.server === "llamacpp" ? listed[0] : undefined;
  const own: ServedModel = { ...(listed.find((model) => model.id === id) ?? only), id };
  if (own.context_window || !endpoint.quirks.selfHosted)
    return [...listed.filter((model) => model.context_window), own];

  const found =
    (await askOllama(endpoint, id, options.load ? provider.idleMs : 0)) ??
    (await askLmStudio(endpoint, id)) ??
    (await askLlamaCpp(endpoint, id));
  return [{ ...own, ...found }];
}

type Found = Omit<ServedModel, "id"> | undefined;

/** Ollama lists the window that a model was trained for, and loads it with another. */
async function askOllama(endpoint: Endpoint, id: string, loadMs: number): Promise<Found> {
  const root = atRoot(endpoint);
  const loaded = (): Promise<z.infer<typeof ollamaLoaded> | undefined> =>
    askJson(root, "/api/ps", ollamaLoaded);
  const find = (list: z.infer<typeof ollamaLoaded> | undefined): number | null | undefined =>
    list?.models.find(({ name }) =>
      [id, `${id}:latest`].some((own) => own.toLowerCase() === name.toLowerCase()),
    )?.context_length;
  const before = await loaded();
  if (!before) return undefined;
  let window = find(before);
  if (!window && loadMs > 0) {
    await askJson({ ...root, idleMs: loadMs }, "/api/generate", z.unknown(), { model: id });
    window = find(await loaded());
  }
  const shown = await askJson(root, "/api/show", ollamaShown, { model: id });
  const able = shown?.capabilities;
  const own = (name: string, usual: number): number =>
    Number(new RegExp(`^${name}\\s+([\\d.]+)`, "m").exec(shown?.parameters ?? "")?.[1] ?? usual);
  // Over `/v1`, Ollama takes 1 for each of these unless the request has it.
  const sampling = shown && { temperature: own("temperature", 0.8), top_p: own("top_p", 0.9) };
  const efforts: Effort[] | undefined = able && (able.includes("thinking") ? [...EFFORTS] : []);
  return {
    server: "ollama",
    context_window: window || undefined,
    images: able?.includes("vision"),
    efforts,
    sampling,
  };
}

async function askLmStudio(endpoint: Endpoint, id: string): Promise<Found> {
  const root = atRoot(endpoint);
  const current = await askJson(root, "/api/v1/models", lmStudioList);
  if (current) {
    const model = current.models.find(
      ({ key, loaded_instances }) => key === id || loaded_instances.some((own) => own.id === id),
    );
    const instance = model?.loaded_instances.find((own) => own.id === id) ?? model?.loaded_instances[0];
    const images = model?.capabilities?.vision ?? undefined;
    return { server: "lmstudio", context_window: instance?.config.context_length || undefined, images };
  }
  const older = (await askJson(root, "/api/v0/models", olderLmStudioList))?.data.find(
    (model) => model.id === id,
  );
  return older && { server: "lmstudio", context_window: older.loaded_context_length || undefined };
}

/** Older builds, and one that serves several models, have the window only here. */
async function askLlamaCpp(endpoint: Endpoint, id: string): Promise<Found> {
  const props = await askJson(atRoot(endpoint), `/props?model=${encodeURIComponent(id)}`, llamaCppProps);
  return props && { server: "llamacpp", context_window: props.default_generation_settings.n_ctx };
}
