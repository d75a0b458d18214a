import type { Db } from "@/db/connection";
import type { SearchPage } from "@/lib/protocol/resources";
import type { Server } from "@/lib/testing/server";
import { call, isIdle, newChat, send, watch } from "./client";
import { compare, median, ratio, record, timed, withPeakMemory } from "./measure";
import type { Order } from "./provider";
import { seedChat, seeding } from "./seed";
import { installation, type Stage, withServer } from "./stage";

export async function longChats(stage: Stage): Promise<void> {
  const variables = await installation(stage);
  const [large, small] = await seeding(
    variables,
    async (db) => [await seedChat(db, 100_000), await seedChat(db, 1000)] as const,
  );
  await withServer(variables, async ({ url }) => {
    const page = (id: string) => () =>
      timed(() => call(url, "GET", `/api/sessions/${id}/messages?limit=120`));
    record(
      "Newest history page, 100,000 messages against 1,000",
      "1.5×",
      stage.database,
      await compare(30, page(large), page(small)),
    );
    const toRequest = (id: string) => async (): Promise<number> => {
      const chat = await watch(url, id);
      const [ended, start] = [chat.next(isIdle), performance.now()];
      await Promise.all([send(url, id, "Hello"), ended]).finally(chat.close);
      return stage.provider.askedAt - start;
    };
    record(
      "Prompt to provider request after a compaction, likewise",
      "1.5×",
      stage.database,
      await compare(15, toRequest(large), toRequest(small)),
    );
  });
}

export async function manyChats(stage: Stage): Promise<void> {
  const variables = await installation(stage);
  const queries = {
    "Chat list": "sessions",
    "Chat search for a common word": "sessions?q=question",
    "Chat search for a rare word": "sessions?q=loom42x",
    "Message search for a common word": "search?q=question",
    "Message search for a word in 1% of chats": "search?q=42x",
    "Message search for a rare word": "search?q=loom42x",
    "Message search for two letters that nothing has": "search?q=zq",
  };
  const grow =
    (from: number, to: number) =>
    async (db: Db): Promise<void> => {
      for (let number = from; number < to; number++) await seedChat(db, 5, `loom${number}x`);
    };
  const measure = async ({ url }: Server): Promise<number[]> => {
    const times: number[] = [];
    while ((await call<SearchPage>(url, "GET", "/api/search?q=question")).indexing);
    for (const query of Object.values(queries))
      times.push(await median(60, () => timed(() => call(url, "GET", `/api/${query}`))));
    return times;
  };
  await seeding(variables, grow(0, 1000));
  const few = await withServer(variables, measure);
  await seeding(variables, grow(1000, 10_000));
  const many = await withServer(variables, measure);
  for (const [index, name] of Object.keys(queries).entries()) {
    record(
      `${name}, 10,000 chats against 1,000`,
      "2×",
      stage.database,
      ratio(many[index] ?? 0, few[index] ?? 0),
    );
  }
}

async function costOf(server: Server, order: Order, settings: object): Promise<{ ms: number; mb: number }> {
  const chat = await watch(server.url, await newChat(server.url, settings));
  const [ms, mb] = await withPeakMemory(server, () => timed(() => chat.ask(order)).finally(chat.close));
  return { ms, mb };
}

export async function longWork(stage: Stage): Promise<void> {
  await withServer(await installation(stage), async (server) => {
    await call(server.url, "POST", "/api/providers", {
      name: "small",
      api: "openai-chat",
      base_url: stage.provider.url,
      models: [{ id: "bench", context_window: 8000 }],
    });
    const { turnsTaken } = stage.provider;
    const turns = (count: number): Order => ({ turns: count, key: crypto.randomUUID() });
    const pairs = [
      {
        work: "One reply of 1 MB against 100 KB",
        order: (scale: number): Order => ({ burst: 25_000 * scale }),
        settings: {},
      },
      {
        work: "A task of 1,000 turns against 100, compacting",
        order: (scale: number) => turns(100 * scale),
        settings: { provider: "small", max_turns: 1000 },
      },
    ];
    for (const { work, order, settings } of pairs) {
      await costOf(server, order(1), settings);
      const [small, large] = [
        await costOf(server, order(1), settings),
        await costOf(server, order(10), settings),
      ];
      if ("provider" in settings && [...turnsTaken.values()].at(-1) !== 1000)
        throw new Error("The long task ended early.");
      record(
        work,
        "12× in time and memory",
        stage.database,
        `${ratio(large.ms, small.ms)}; ${ratio(large.mb, small.mb, "MB")}`,
      );
    }
  });
}
