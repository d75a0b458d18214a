import { test as base, expect } from "@playwright/test";
import { freshInstallation } from "@/lib/testing/databases";
import { startInProcess } from "@/lib/testing/in-process-server";
import { startProvider } from "@/lib/testing/mock-provider";
import { Server, TOKEN } from "@/lib/testing/server";
import { Api } from "./api-client";
import { ChatPage } from "./chat-page";

export { expect };

export const never = () => new Promise(() => {});

/** Opens the sign-in link of a server of the test's own. */
export const signIn = (page, server) => page.goto(`${server.url}/?token=${TOKEN}`);

export const quickenArming = (context, times) =>
  context.addInitScript((speed) => Object.assign(globalThis, { weftArmingSpeed: speed }), times);

/** A fixture that starts servers on the test's provider, and ends them with the test. */
const starter =
  (start) =>
  async ({ provider }, use) => {
    const started = [];
    await use(async (variables, ...more) => {
      const server = await start(
        { OPENAI_BASE_URL: provider.url, WEFT_MODEL: "mock", ...variables },
        ...more,
      );
      started.push(server);
      return Object.assign(server, { api: new Api(server.url) });
    });
    await Promise.all(started.map((server) => server.stop()));
  };

/** Tests share nothing: each has its own provider, database and server. */
export const test = base.extend({
  /** A request that a real provider would refuse fails the test. */
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  async provider({}, use) {
    const provider = await startProvider();
    await use(provider);
    provider.close();
    expect(provider.complaints).toEqual([]);
  },
  startServer: starter(startInProcess),
  /** For a server that is killed, or needs an environment or an output of its own. */
  spawnServer: starter(Server.start),
  server: async ({ startServer }, use) => use(await startServer(await freshInstallation())),
  api: ({ server }, use) => use(server.api),
  baseURL: ({ server }, use) => use(server.url),

  /** How many times sooner than for people an approval card takes an answer. */
  armingSpeed: [6, { option: true }],
  async context({ context, armingSpeed }, use) {
    await quickenArming(context, armingSpeed);
    await use(context);
  },

  /** The page, signed in. A script error or a breach of the CSP fails the test. */
  async ui({ page, server }, use) {
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.message));
    page.on(
      "console",
      (message) => message.text().includes("Content Security Policy") && errors.push(message.text()),
    );
    await signIn(page, server);
    await use(new ChatPage(page));
    expect(errors).toEqual([]);
  },
});
