import type { IncomingHttpHeaders } from "node:http";
import type { Duplex } from "node:stream";

const HOP_BY_HOP =
  /^(connection|keep-alive|proxy-(connection|authorization|authenticate)|te|trailer|upgrade|expect)$/;

/** The headers that a proxy passes on. `transfer-encoding` stays, since Node frames the body by it. */
export function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));
}

/** Ends each stream when the other is gone, after what it still has to write. */
export function endTogether(one: Duplex, other: Duplex): void {
  for (const [first, second] of [
    [one, other],
    [other, one],
  ] as const) {
    const follow = (): void => void (first.errored ? second.destroy() : second.end(() => second.destroy()));
    first.on("error", () => {}).once("close", follow);
    if (first.destroyed) follow();
  }
}
