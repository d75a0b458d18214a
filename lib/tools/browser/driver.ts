// A program of its own, which runs beside Chromium inside the sandbox. Its argument is Chromium's path.

import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { chromium, type Locator, type Page } from "playwright-core";
import { describeError, ellipsize, headOf } from "@/lib/common/text";
import { LIMITS } from "@/lib/protocol/limits";
import type { BrowserReply, BrowserRequest } from "./messages";
import { PageWatch } from "./page-watch";

const VIEWPORT = { width: 1280, height: 800 };
const MAX_PAGES = 8;
const ELEMENT_MS = 5000;

const browser = await chromium.launch({
  executablePath: process.argv[2],
  // The loopback goes this way too, so that the proxy alone says what `localhost` means.
  proxy: { server: process.env.HTTP_PROXY ?? "", bypass: "<-loopback>" },
  args: [`--js-flags=--max-old-space-size=${LIMITS.browserHeapMb}`, "--disable-gpu"],
});
browser.on("disconnected", () => process.exit(1));
const context = await browser.newContext({ viewport: VIEWPORT, acceptDownloads: false });
context.setDefaultTimeout(ELEMENT_MS);
context.setDefaultNavigationTimeout(LIMITS.browserActionMs - 3 * ELEMENT_MS);
context.on("page", (page) => {
  page.on("crash", () => page.close().catch(() => {}));
  for (const old of context.pages().slice(0, -MAX_PAGES)) old.close().catch(() => {});
});
const watch = new PageWatch(context);

for await (const line of createInterface({ input: process.stdin }))
  console.log(JSON.stringify(await answer(JSON.parse(line))));
await browser.close();

/** A link that opens a new tab leads on there. */
async function newestPage(): Promise<Page> {
  return context.pages().at(-1) ?? (await context.newPage());
}

async function answer(request: BrowserRequest): Promise<BrowserReply> {
  const reply: BrowserReply = { url: "", title: "", events: [] };
  const fail = (error: unknown): void => {
    reply.failure ??= ellipsize(
      stripVTControlCharacters(describeError(error)).replace(/^\w+\.\w+: /, ""),
      1000,
    );
  };
  if (request.action === "open") await closeIfHung(await newestPage());
  await act(await newestPage(), request).catch(fail);
  if (await closeIfHung(await newestPage()))
    return {
      ...reply,
      url: "about:blank",
      failure: "The page hangs: one of its scripts doesn't end. So it was closed.",
      events: watch.takeEvents(),
    };
  if (!reply.failure) await watch.settle();
  const page = await newestPage();
  try {
    if (request.action === "screenshot" && !reply.failure) {
      const subject = request.ref ? await elementOf(page, request.ref) : page;
      reply.picture = (await subject.screenshot()).toString("base64");
    } else reply.tree = await treeOf(page, request.action === "snapshot" ? request.ref : undefined);
    reply.title = ellipsize(await page.title(), 200);
  } catch (error) {
    fail(error);
  }
  return { ...reply, url: ellipsize(page.url(), 2000), events: watch.takeEvents() };
}

async function closeIfHung(page: Page): Promise<boolean> {
  const answered = page.evaluate("true").catch(() => true);
  if (await Promise.race([answered, sleep(ELEMENT_MS, false)])) return false;
  await page.close();
  return true;
}

async function act(page: Page, { action, url = "", ref, text = "" }: BrowserRequest): Promise<void> {
  if (action === "open") {
    const response = await page.goto(url, { waitUntil: "domcontentloaded" });
    if (response?.headers()["proxy-status"] === "weft") throw new Error(`${url} can't be opened.`);
    return;
  }
  if (page.url() === "about:blank")
    throw new Error("No page is open. The browser ends when it is idle, so open the page again.");
  const element = ref ? await elementOf(page, ref) : undefined;
  if (action === "click") await element?.click();
  if (action === "press") await (element ?? page.keyboard).press(text);
  if (action === "type") await (element ? enter(element, text) : page.keyboard.type(text));
  if (action === "scroll")
    await (element && !text ? element.scrollIntoViewIfNeeded() : turnWheel(page, element, text));
}

async function elementOf(page: Page, ref: string): Promise<Locator> {
  const element = page.locator(`aria-ref=${ref}`);
  if ((await element.count().catch(() => 0)) === 0)
    throw new Error(`The page has no element ${ref} now. Take a ref from the tree below.`);
  return element;
}

async function enter(element: Locator, text: string): Promise<void> {
  if (await element.evaluate(({ tagName }) => tagName === "SELECT")) await element.selectOption(text);
  else await element.fill(text);
}

async function turnWheel(page: Page, over: Locator | undefined, direction: string): Promise<void> {
  await (over ? over.hover() : page.mouse.move(VIEWPORT.width / 2, VIEWPORT.height / 2));
  await page.mouse.wheel(0, (/up/i.test(direction) ? -0.9 : 0.9) * VIEWPORT.height);
}

/** A long tree comes in parts, each from a ref on. */
async function treeOf(page: Page, from: string | undefined): Promise<string> {
  const whole = await page.ariaSnapshot({ mode: "ai" });
  const rest = whole.slice(from ? whole.lastIndexOf("\n", whole.indexOf(`[ref=${from}]`)) + 1 : 0);
  const part = headOf(rest, LIMITS.pageTreeChars);
  if (part.length === rest.length) return rest;
  const next = /\[ref=(\w+)\]/.exec(rest.slice(Math.max(part.lastIndexOf("\n"), part.length - 1000)))?.[1];
  return `${part}\n[The tree goes on.${next ? ` A snapshot with the ref ${next} shows the rest.` : ""}]`;
}
