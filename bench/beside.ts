import { setTimeout as sleep } from "node:timers/promises";
import type { Server } from "@/lib/testing/server";
import { call, isIdle, newChat, type Watched, watch } from "./client";
import { timed, withPeakMemory } from "./measure";

/** Heavy work in one chat. It returns what else is worth saying. */
export type Work = (server: Server) => Promise<string>;

export const stop = (url: string, chat: Watched): Promise<number> =>
  timed(() => Promise.all([chat.next(isIdle), call(url, "POST", `/api/sessions/${chat.id}/abort`)]));

/** The longest that a chat which gets a delta every 20 ms waits for one during the work. */
export async function beside(server: Server, work: Work): Promise<string> {
  const neighbour = await watch(server.url, await newChat(server.url));
  let [last, longest] = [0, 0];
  const streaming = neighbour.ask({ seconds: 600 }, () => {
    const now = performance.now();
    longest = Math.max(longest, now - (last || now));
    last = now;
  });
  while (!last) await sleep(20);
  const [said, memory] = await withPeakMemory(server, () => work(server));
  await sleep(1000);
  await Promise.all([stop(server.url, neighbour), streaming]);
  neighbour.close();
  return `${longest.toFixed(0)} ms; ${said}; peak memory ${memory.toFixed(0)} MB`;
}
