import { gzipSync } from "node:zlib";
import { chromium, type Page } from "@playwright/test";
import { type Server, TOKEN } from "@/lib/testing/server";
import { newChat, runCommand, send, watch } from "./client";
import { median, percentile, ratio, record, timed } from "./measure";
import { seedChat, seeding } from "./seed";
import { installation, type Stage, withServer } from "./stage";

const SECTION = `## A heading

A paragraph with **bold**, *italic*, \`code\` and a [link](https://example.com), which runs on for a line or two so that it wraps as real answers do.

- One item
- Another item, with $$x^2 + y^2$$ in it

\`\`\`ts
export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
\`\`\`

| Name | Value |
| --- | --- |
| One | 1 |
| Two | 2 |

`;
const MARKDOWN = `${SECTION.repeat(Math.ceil(28_672 / SECTION.length))}The end.`;

export async function page(stage: Stage): Promise<void> {
  if (stage.clusterUrl) return;
  const variables = await installation(stage);
  const [large, small] = await seeding(
    variables,
    async (db) => [await seedChat(db, 10_000), await seedChat(db, 20)] as const,
  );
  const browser = await chromium.launch({
    executablePath: process.env.WEFT_CHROMIUM,
    args: ["--disable-background-networking"],
  });
  await withServer(variables, async (server) => {
    const note = (work: string, target: string, result: string): void =>
      record(`Page: ${work}`, target, stage.database, result);
    const tab = await browser.newPage();
    await tab.request.get(`${server.url}/?token=${TOKEN}`);
    const open = async (id: string): Promise<number> => {
      await tab.goto("about:blank");
      await tab.goto(`${server.url}/chat/${id}`, { waitUntil: "commit" });
      const shown = await tab.waitForFunction(() => document.querySelector("article") && performance.now());
      return Number(await shown.jsonValue());
    };

    note(
      "gzipped JavaScript that opening a chat loads",
      "220 KB",
      `${((await scriptBytes(tab, () => open(small))) / 1000).toFixed(0)} KB`,
    );
    note(
      "opening 10,000 messages against 20",
      "1.25×",
      ratio(await median(11, () => open(large)), await median(11, () => open(small))),
    );
    await open(large);
    await tab.waitForFunction(() => document.querySelectorAll("article").length > 80);
    note(
      "streaming 28 KB of Markdown into it",
      "25% of the main thread, no task over 100 ms",
      await streamInto(tab, server, large),
    );

    const toStart = await timed(() =>
      tab.waitForFunction(
        () => {
          document.querySelector("[aria-label=Conversation]")?.scrollTo(0, 0);
          return document.querySelector("article")?.textContent?.startsWith("Question 0 ");
        },
        undefined,
        { timeout: 300_000 },
      ),
    );
    note("scrolling back to the first message", "gets there", `${(toStart / 1000).toFixed(0)} s`);
    await tab.getByRole("button", { name: "Jump to the latest" }).click();
    note("the same stream with all 10,000 loaded", "", await streamInto(tab, server, large));

    note(
      "scrolling through a diff of 10,000 lines",
      "no frame over 100 ms",
      await scrollLongDiff(tab, server),
    );

    const reconnecting = tab.waitForFunction(() =>
      document.querySelector("main > div:last-child")?.textContent?.includes("Reconnecting"),
    );
    server.process?.kill("SIGSTOP");
    note(
      "from a silent server to “Reconnecting”",
      "3 s",
      `${((await timed(() => reconnecting)) / 1000).toFixed(1)} s`,
    );
    server.process?.kill("SIGCONT");
  }).finally(() => browser.close());
}

/** At 100 pixels a frame, which is a quick flick. */
async function scrollLongDiff(tab: Page, { url }: Server): Promise<string> {
  const chat = await watch(url, await newChat(url, { approval_mode: "allow-all" }));
  await runCommand(chat, "seq -f 'export const value%g = compute(1, 2);' 10000 > a.js");
  chat.close();
  await tab.goto(`${url}/chat/${chat.id}`);
  await tab.getByRole("button", { name: "Review" }).click();
  await tab.getByRole("button", { name: "Comment on line 1", exact: true }).waitFor();
  const frames = await tab.locator("[data-diffs]").evaluate(async (diffs) => {
    const times: number[] = [];
    while (diffs.scrollTop + diffs.clientHeight < diffs.scrollHeight - 1) {
      const start = performance.now();
      diffs.scrollBy(0, 100);
      await new Promise(requestAnimationFrame);
      times.push(performance.now() - start);
    }
    return times;
  });
  const [median, most, longest] = [0.5, 0.95, 1].map((share) => percentile(frames, share).toFixed(0));
  return `frames of ${median} ms, 95% within ${most} ms, longest ${longest} ms`;
}

async function scriptBytes(tab: Page, load: () => Promise<unknown>): Promise<number> {
  await load();
  // What loads on demand after the first paint counts too.
  await tab.waitForTimeout(2000);
  const urls = await tab.evaluate(() =>
    performance
      .getEntriesByType("resource")
      .map(({ name }) => name)
      .filter((name) => /\.js(\?|$)/.test(name)),
  );
  const sizes = await Promise.all(
    urls.map(async (url) => gzipSync(await (await tab.request.get(url)).body()).length),
  );
  return sizes.reduce((sum, size) => sum + size, 0);
}

async function streamInto(tab: Page, server: Server, id: string): Promise<string> {
  const devtools = await tab.context().newCDPSession(tab);
  await devtools.send("Performance.enable");
  const busySeconds = async (): Promise<number> =>
    (await devtools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration")
      ?.value ?? 0;
  const observed = await tab.evaluateHandle(() => {
    const seen = { longest: 0 };
    new PerformanceObserver((list) => {
      seen.longest = Math.max(seen.longest, ...list.getEntries().map(({ duration }) => duration));
    }).observe({ type: "longtask" });
    return seen;
  });
  const before = await busySeconds();
  const ms = await timed(async () => {
    await send(server.url, id, { text: MARKDOWN, seconds: 10 });
    await tab.waitForTimeout(10_300);
  });
  const share = ((await busySeconds()) - before) / (ms / 1000);
  await tab.waitForFunction(() =>
    [...document.querySelectorAll(".prose")].at(-1)?.textContent?.endsWith("The end."),
  );
  const { longest } = await observed.jsonValue();
  return `${(share * 100).toFixed(0)}%, longest task ${longest ? `${longest} ms` : "under 50 ms"}`;
}
