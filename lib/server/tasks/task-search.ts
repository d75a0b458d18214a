import { usageOf } from "@/lib/protocol/usage";
import type { SearchResult } from "@/lib/protocol/web-search";
import { hasOwnSearch, searchThrough } from "@/lib/providers/search/own-search";
import { searchWith } from "@/lib/providers/search/services";
import { addSpending } from "@/lib/store/people/spending";
import type { Services } from "../services";
import type { Configuration } from "../settings/configuration";
import type { Channel } from "./channel";
import type { TaskPeople } from "./task-people";

/** What Anthropic and OpenAI charge for one search, beside its tokens. */
const SEARCH_DOLLARS = 0.01;

type Search = (query: string, signal: AbortSignal) => Promise<SearchResult[]>;

/** The search that a task has at this moment: the one chosen in Settings, or else SearXNG. */
export function searchOf(
  { services, configuration }: { services: Services; configuration: Configuration },
  { session }: Channel,
  people: TaskPeople,
): Search | undefined {
  const { webSearch, catalog } = configuration.latest;
  const { service, api_key } = webSearch ?? {};
  if (service && service !== "provider" && api_key)
    return (...asked) => searchWith(service, api_key, ...asked);
  const endpoint = service === "provider" ? catalog.endpoint(session) : undefined;
  if (hasOwnSearch(endpoint))
    return async (query, signal) => {
      const { results, input, output, cost } = await searchThrough(endpoint, session.model_id, query, signal);
      const usage = usageOf({ input, output });
      await addSpending(services.db, people.starterId, {
        cost: cost ?? SEARCH_DOLLARS + (catalog.model(session).costOf?.(usage, Date.now()) ?? 0),
        tokens: usage.total,
      });
      return results;
    };
  const searxng = services.config.WEFT_SEARXNG_URL;
  return searxng ? (...asked) => searchWith("searxng", searxng, ...asked) : undefined;
}
