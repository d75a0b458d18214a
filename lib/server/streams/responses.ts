import type { IncomingMessage, ServerResponse } from "node:http";
import { invalid } from "@/lib/protocol/errors";

const KEY_HEADER = "x-weft-response";

/** Lets a route handler find the Node response behind its web request. */
export class Responses {
  private readonly open = new Map<string, ServerResponse>();
  private count = 0;

  /** Overwrites the header, so that no client can name another's response. */
  track(request: IncomingMessage, response: ServerResponse): void {
    const key = String(++this.count);
    request.headers[KEY_HEADER] = key;
    if (response.destroyed) return;
    this.open.set(key, response);
    response.on("close", () => this.open.delete(key));
  }

  behind({ headers }: Request): ServerResponse {
    const response = this.open.get(headers.get(KEY_HEADER) ?? "");
    if (!response) throw invalid("The connection was closed before the stream began.");
    return response;
  }
}
