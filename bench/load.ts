import { setTimeout as sleep } from "node:timers/promises";
import type { Server } from "@/lib/testing/server";
import { type Ask, newChat, type Watched, watch } from "./client";
import { timed } from "./measure";
import { DELTAS_PER_SECOND } from "./provider";

export const BURST = 50_000;
const STAGGER_MS = 20.3;

async function openChats(server: Server, count: number): Promise<Watched[]> {
  const chats: Watched[] = [];
  while (chats.length < count) chats.push(await watch(server.url, await newChat(server.url)));
  return chats;
}

export interface Lags {
  /** Of the deltas written while all chats were streaming, in the order of arrival. */
  steady: number[];
  /** Also of those written while tasks were starting or ending, at 50 a second. */
  all: number[];
}

/** Starts the chats one after another, so that all of them stream together for that many seconds. */
export async function lags(askers: Ask[], steadySeconds: number): Promise<Lags> {
  const found: Lags = { steady: [], all: [] };
  const settleSeconds = Math.ceil((askers.length * STAGGER_MS) / 1000) + 1;
  const seconds = settleSeconds + steadySeconds;
  const steadyFrom = performance.now() + settleSeconds * 1000;
  const onText = (text: string): void => {
    const now = performance.now();
    for (const written of text.split(";").filter(Boolean).map(Number)) {
      found.all.push(now - written);
      if (written >= steadyFrom && written < steadyFrom + steadySeconds * 1000)
        found.steady.push(now - written);
    }
  };
  await Promise.all(
    askers.map((ask, index) => sleep(index * STAGGER_MS).then(() => ask({ seconds }, onText))),
  );
  const lost = askers.length * seconds * DELTAS_PER_SECOND - found.all.length;
  if (lost !== 0) throw new Error(`${lost} deltas were lost.`);
  return found;
}

export async function load(server: Server, count: number, seconds: number): Promise<Lags> {
  const chats = await openChats(server, count);
  const found = await lags(
    chats.map(({ ask }) => ask),
    seconds,
  );
  for (const chat of chats) chat.close();
  return found;
}

export async function burstMs(server: Server): Promise<number> {
  const [chat] = await openChats(server, 1);
  return timed(async () => chat?.ask({ burst: BURST })).finally(() => chat?.close());
}
