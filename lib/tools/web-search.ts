import { z } from "zod";
import { describeError, ellipsize, oneLine } from "@/lib/common/text";
import { CodedError } from "@/lib/engine/coded-error";
import { defineTool, type ToolRun } from "./tool";

const SECONDS = 60;
const EXCERPT_CHARS = 600;

export const webSearch = defineTool({
  name: "web_search",
  description: "Searches the web, and gives titles, addresses and excerpts.",
  schema: z.object({ query: z.string().trim().min(1).max(400) }),
  effect: () => ({ reaches: "search" }),
  timeoutMs: () => SECONDS * 1000,
  async *run({ query }, { chat, signal }): ToolRun {
    const results = await chat.search(query, signal).catch((error: unknown) => {
      throw new CodedError("search_failed", `The search failed. ${describeError(error)}`);
    });
    if (results.length === 0) return { status: "completed", code: "no_matches", note: "No results." };
    yield results
      .map(({ title, url, excerpt }) =>
        [
          ellipsize(oneLine(title), 200),
          ellipsize(oneLine(url), 2000),
          ellipsize(oneLine(excerpt), EXCERPT_CHARS),
        ]
          .filter(Boolean)
          .join("\n"),
      )
      .join("\n\n");
    return undefined;
  },
});
