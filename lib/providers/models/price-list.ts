import { calcPrice, type TieredPrices } from "@pydantic/genai-prices";
import type { Model } from "@/lib/engine/ports";
import type { ModelInfo } from "@/lib/protocol/resources";

/** Names that mean the same model behind any address, since nobody can run these themselves. */
const CLOSED_MODEL = /^(gpt-\d|o\d|claude-|gemini-|grok-)/;
const MAX_CACHED = 5000;

/** `prices` are those of the lowest tier, for people to read. `costOf` knows the tiers and the peak hours. */
type Listed = Pick<ModelInfo, "context_window" | "prices"> & Pick<Model, "costOf">;

const cache = new Map<string, Listed>();

/** A hosted model's window and prices, from the list that ships with `@pydantic/genai-prices`. */
export function inPriceList(modelId: string, providerId: string | undefined): Listed {
  if (!providerId && !CLOSED_MODEL.test(modelId)) return {};
  const key = `${providerId} ${modelId}`;
  const listed = cache.get(key) ?? lookUp(modelId, providerId);
  if (cache.size >= MAX_CACHED) cache.clear();
  cache.set(key, listed);
  return listed;
}

function lookUp(modelId: string, providerId: string | undefined): Listed {
  const found = calcPrice({}, modelId, { providerId });
  if (!found) return {};
  const { input_mtok, output_mtok, cache_read_mtok, cache_write_mtok } = found.model_price;
  const [input, output] = [baseOf(input_mtok), baseOf(output_mtok)];
  const cached = { cache_read: baseOf(cache_read_mtok), cache_write: baseOf(cache_write_mtok) };
  const { context_window } = found.model;
  if (input === undefined || output === undefined) return { context_window };
  return {
    context_window,
    prices: { input, output, ...cached },
    costOf(usage, began): number {
      const tokens = {
        input_tokens: usage.input + usage.cache_read + usage.cache_write,
        cache_read_tokens: usage.cache_read,
        cache_write_tokens: usage.cache_write,
        output_tokens: usage.output,
      };
      return calcPrice(tokens, modelId, { providerId, timestamp: new Date(began) })?.total_price ?? 0;
    },
  };
}

function baseOf(price: number | TieredPrices | undefined): number | undefined {
  return typeof price === "object" ? price.base : price;
}

/** OpenAI's windows of 400,000 tokens hold a share for the output, which no input may take. */
export function inputLimitOf(modelId: string, window: number | undefined): number | undefined {
  if (window !== 400_000 || !/(^|\/)gpt-5/.test(modelId)) return window;
  return /gpt-5-pro/.test(modelId) ? 128_000 : 272_000;
}
