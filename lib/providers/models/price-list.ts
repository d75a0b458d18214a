import { calcPrice, type TieredPrices } from "@pydantic/genai-prices";
import type { ModelInfo } from "@/lib/protocol/resources";

/** Names that mean the same model behind any address, since nobody can run these themselves. */
const CLOSED_MODEL = /^(gpt-\d|o\d|claude-|gemini-|grok-)/;
const MAX_CACHED = 5000;

type Listed = Pick<ModelInfo, "context_window" | "prices">;

const cache = new Map<string, Listed>();

/** A hosted model's window and prices, from the list that ships with `@pydantic/genai-prices`. */
export function inPriceList(modelId: string, providerId: string | undefined): Listed {
  if (!providerId && !CLOSED_MODEL.test(modelId)) return {};
  const key = `${providerId} ${modelId}`;
  const listed = cache.get(key) ?? lookUp(modelId, providerId);
  if (cache.size < MAX_CACHED) cache.set(key, listed);
  return listed;
}

function lookUp(modelId: string, providerId: string | undefined): Listed {
  const found = calcPrice({}, modelId, { providerId });
  if (!found) return {};
  const { input_mtok, output_mtok, cache_read_mtok, cache_write_mtok } = found.model_price;
  const [input, output] = [baseOf(input_mtok), baseOf(output_mtok)];
  const cached = { cache_read: baseOf(cache_read_mtok), cache_write: baseOf(cache_write_mtok) };
  return {
    context_window: found.model.context_window,
    prices: input === undefined || output === undefined ? undefined : { input, output, ...cached },
  };
}

function baseOf(price: number | TieredPrices | undefined): number | undefined {
  return typeof price === "object" ? price.base : price;
}
