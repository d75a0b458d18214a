import useSWRInfinite from "swr/infinite";
import { api } from "@/lib/client/api";
import { foldForSearch, searchTerms } from "@/lib/common/search-terms";
import { describeError } from "@/lib/common/text";
import type { SearchHit, SearchPage, SessionInfo } from "@/lib/protocol/resources";

const CHATS = 6;
const ASK_AGAIN_MS = 2000;

interface Page extends SearchPage {
  query: string;
  chats: SessionInfo[];
}

export interface Results {
  chats: SessionInfo[];
  hits: SearchHit[];
  /** The results belong to an earlier query, and stay until the new ones arrive. */
  stale: boolean;
  isIndexing: boolean;
  error?: string;
  loadMore?(): void;
}

export function hasAllTerms(text: string, query: string): boolean {
  const folded = foldForSearch(text);
  return searchTerms(query).every((term) => folded.includes(term));
}

async function readPage([, query, before]: [string, string, string]): Promise<Page> {
  const [found, listed] = await Promise.all([
    query ? api("GET", "/api/search", { query: { q: query, before } }) : { hits: [], before: null },
    before ? undefined : api("GET", "/api/sessions", { query: { limit: 50, q: query, in: "titles" } }),
  ]);
  return { ...found, query, chats: listed?.sessions ?? [] };
}

/** Messages that match, and the chats whose title does. */
export function useResults(query: string): Results {
  const {
    data = [],
    error,
    setSize,
  } = useSWRInfinite(
    (_, last: Page | null) => (last?.before === null ? null : ["search", query, last?.before ?? ""]),
    readPage,
    {
      keepPreviousData: true,
      dedupingInterval: 0,
      revalidateOnMount: true,
      revalidateOnFocus: false,
      refreshInterval: (pages) => (pages?.[0]?.indexing ? ASK_AGAIN_MS : 0),
    },
  );
  // A chat's versions share their common messages, and with those their title.
  const distinct = new Map(data.flatMap(({ hits }) => hits).map((hit) => [hit.message_id + hit.title, hit]));
  const hits = [...distinct.values()];
  const [first] = data;
  const chats = first?.chats ?? [];
  // The first hit opens that chat just as well, and lands on the words.
  const isLedToByHit = chats.length === 1 && chats[0]?.id === hits[0]?.session_id;
  return {
    chats: isLedToByHit ? [] : chats.slice(0, query ? undefined : CHATS),
    hits,
    stale: !error && first?.query !== query,
    isIndexing: first?.indexing === true,
    error: error && describeError(error),
    loadMore: data.at(-1)?.before ? () => void setSize(data.length + 1) : undefined,
  };
}
