import type { Totals } from "./events";
import type { TokenUsage, Usage } from "./messages";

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
