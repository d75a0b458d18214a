import type { SharedEvent } from "@/lib/protocol/events";
import type { KeepAlive } from "./outlet";

export interface Item {
  /** JSON. */
  data: string;
  isServerEvent: boolean;
  id?: number;
}

/** How a route spells what it sends. It is all that the two streaming routes differ in. */
export interface Dialect {
  keepAlive: KeepAlive;
  item(item: Item, watch: number): string;
  /** Without it, the response ends when a watched chat is gone, and has no news of the chat list. */
  news?(event: SharedEvent): string;
}

/** One session, with the ids and event names that `EventSource` knows. */
export const SINGLE: Dialect = {
  keepAlive: { text: ":\n\n", everyMs: 15_000 },
  item: ({ data, isServerEvent, id }) =>
    `${id === undefined ? "" : `id: ${id}\n`}${isServerEvent ? "event: server_event\n" : ""}data: ${data}\n\n`,
};

/** Many sessions over one connection, which all of a browser's tabs share. */
export const SHARED: Dialect = {
  // Often enough for a page to notice a silent loss within three seconds.
  keepAlive: { text: 'data: {"type":"ping"}\n\n', everyMs: 1000 },
  item: ({ data, id }, watch) =>
    `data: {"type":"item","watch":${watch},"id":${id ?? null},"item":${data}}\n\n`,
  news: (event) => `data: ${JSON.stringify(event)}\n\n`,
};
