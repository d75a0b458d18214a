import type { Totals } from "./events";
import type { Payload, TokenUsage, Usage } from "./messages";
import type { Prices } from "./resources";

export const NO_USAGE: Usage = { input: 0, output: 0, cache_read: 0, cache_write: 0, total: 0 };

export function usageOf(parts: Partial<Omit<Usage, "total">>): Usage {
  const { input = 0, output = 0, cache_read = 0, cache_write = 0 } = parts;
  return { input, output, cache_read, cache_write, total: input + output + cache_read + cache_write };
}

export function addUsage(a: Usage, b: Usage): Usage {
  return usageOf({
    input: a.input + b.input,
    output: a.output + b.output,
    cache_read: a.cache_read + b.cache_read,
    cache_write: a.cache_write + b.cache_write,
  });
}

/** In US dollars. */
export function costOf(usage: Usage, prices: Prices): number {
  const perMillion =
    usage.input * prices.input +
    usage.output * prices.output +
    usage.cache_read * (prices.cache_read ?? prices.input) +
    usage.cache_write * (prices.cache_write ?? prices.input);
  return perMillion / 1e6;
}

/** What a message says that a request took, whether or not that completed. */
export function usageIn(payload: Payload): TokenUsage | undefined {
  return payload.type === "token_usage" ? payload : "spent" in payload ? payload.spent : undefined;
}

export const NO_TOTALS: Totals = { usage: NO_USAGE, cost: 0, duration_ms: 0, estimated: false };

export function addToTotals(totals: Totals, request: TokenUsage): Totals {
  const cost = (totals.cost ?? totals.partly_priced?.cost ?? 0) + (request.cost ?? 0);
  const unpriced_requests =
    (totals.partly_priced?.unpriced_requests ?? 0) + (request.cost === undefined ? 1 : 0);
  return {
    usage: addUsage(totals.usage, request.request),
    ...(unpriced_requests > 0 ? { cost: null, partly_priced: { cost, unpriced_requests } } : { cost }),
    duration_ms: totals.duration_ms + request.duration_ms,
    estimated: totals.estimated || request.estimated === true,
  };
}
