import type { History } from "@/lib/protocol/events";
import type { OmniMessage } from "@/lib/protocol/messages";
import type { RebuiltRequest } from "@/lib/protocol/resources";
import { type PageRequest, readHistory } from "@/lib/store/log/history";
import { tracePages } from "@/lib/store/log/traces";
import { readSession } from "@/lib/store/sessions/sessions";
import type { Visit } from "../people/access";
import type { Services } from "../services";
import type { Providers } from "../settings/providers";
import { downloadHeaders, streamOf } from "./downloads";
import { toMarkdown } from "./markdown-export";
import { rebuildRequest } from "./rebuild-request";

const JSON_LINES = "application/x-ndjson; charset=utf-8";

/** The ways to read what a chat has stored. */
export class Records {
  constructor(
    private readonly services: Services,
    private readonly providers: Providers,
  ) {}

  async history(rootId: string, page: PageRequest): Promise<Response> {
    return new Response(await readHistory(this.services.db, rootId, page), {
      headers: { "content-type": "application/json" },
    });
  }

  trace(rootId: string, sessionId: string): Response {
    const pages = tracePages(this.services.db, rootId, sessionId);
    async function* lines(): AsyncGenerator<string> {
      for await (const page of pages) yield jsonLines(page);
    }
    return new Response(streamOf(lines()), { headers: { "content-type": JSON_LINES } });
  }

  async request(rootId: string, sessionId: string, messageId: string): Promise<RebuiltRequest> {
    const trace: OmniMessage[] = [];
    for await (const page of tracePages(this.services.db, rootId, sessionId)) trace.push(...page);
    return rebuildRequest(trace, messageId, await this.providers.catalog());
  }

  async export({ person, chat }: Visit, format: "markdown" | "jsonl"): Promise<Response> {
    const { title, owner_name } = await readSession(this.services.db, chat.id);
    const history: History = JSON.parse(await readHistory(this.services.db, chat.id, {}));
    const nameOf = ({ id, name } = { id: chat.user_id, name: owner_name }): string =>
      id === person.id ? "You" : name;
    const name = title.replace(/[^\p{L}\p{N}]+/gu, " ").trim() || "chat";
    return format === "markdown"
      ? new Response(toMarkdown(title, history, nameOf), {
          headers: downloadHeaders(`${name}.md`, "text/markdown; charset=utf-8"),
        })
      : new Response(jsonLines([...history.messages, ...history.partials]), {
          headers: downloadHeaders(`${name}.jsonl`, JSON_LINES),
        });
  }
}

function jsonLines(messages: OmniMessage[]): string {
  return messages.map((message) => `${JSON.stringify(message)}\n`).join("");
}
