import { test as base, expect } from "@playwright/test";
import { freshInstallation } from "@/lib/testing/databases";
import { startProvider } from "@/lib/testing/mock-provider";
import { Server, TOKEN } from "@/lib/testing/server";
import { Api } from "./api-client";
import { ChatPage } from "./chat-page";

export { expect };

export const never = () => new Promise(() => {});
const usingMock = (provider) => ({ OPENAI_BASE_URL: provider.url, WEFT_MODEL: "mock" });

/** Opens the sign-in link of a server of the test's own. */
export const signIn = (page, server) => page.goto(`${server.url}/?token=${TOKEN}`);

export const test = base.extend({
  /**
   * The tests of one file share a server and a provider. Timing decides which files a worker gets, so
   * a pair that outlived its file would make each run see other chats, rules and settings.
   */
  sharedInFile: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
    async ({}, use) => {
      let shared = null;
      const end = async () => {
        await shared?.server.stop();
        shared?.provider.close();
      };
      await use(async (file) => {
        if (shared?.file === file) return shared;
        await end();
        const provider = await startProvider();
        const server = await Server.start({ ...(await freshInstallation()), ...usingMock(provider) });
        shared = { file, provider, server };
        return shared;
      });
      await end();
    },
    { scope: "worker" },
  ],
  provider: async ({ sharedInFile }, use, { file }) => use((await sharedInFile(file)).provider),
  server: async ({ sharedInFile }, use, { file }) => use((await sharedInFile(file)).server),
  strictProvider: [
    async ({ provider }, use) => {
      provider.forget();
      await use();
      expect(provider.complaints.splice(0)).toEqual([]);
    },
    { auto: true },
  ],
  api: ({ server }, use) => use(new Api(server.url)),
  baseURL: ({ server }, use) => use(server.url),

  /** Starts servers that this test alone uses, and ends them afterwards. */
  async startServer({ provider }, use) {
    const started = [];
    await use(async (variables, bin) => {
      const server = await Server.start({ ...usingMock(provider), ...variables }, bin);
      started.push(server);
      return Object.assign(server, { api: new Api(server.url) });
    });
    await Promise.all(started.map((server) => server.stop()));
  },

  /** The page, signed in. A script error or a breach of the CSP fails the test. */
  async ui({ page }, use) {
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.message));
    page.on(
      "console",
      (message) => message.text().includes("Content Security Policy") && errors.push(message.text()),
    );
    await page.goto(`/?token=${TOKEN}`);
    await use(new ChatPage(page));
    expect(errors).toEqual([]);
  },
});
