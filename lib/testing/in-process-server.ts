import { AsyncLocalStorage } from "node:async_hooks";
import { join } from "node:path";
import { deferred } from "@/lib/common/deferred";
import { boot } from "@/lib/server/boot";
import { loadConfig } from "@/lib/server/config/config";
import { createHost, loadNext } from "@/lib/server/host";
import { listenOnLoopback, scratchFolder } from "./machine";
import { TOKEN } from "./server";

// Routes find their runtime in a global. Here each request finds that of the port on which it came.
const runtimes = new AsyncLocalStorage();
Object.defineProperty(globalThis, "weftRuntime", { get: () => runtimes.getStore() });

// Next.js would replace `fetch` with one that keeps a copy of each body, and so never lets a stream be cancelled.
const { fetch } = globalThis;
Object.defineProperty(globalThis, "fetch", { get: () => fetch, set() {} });

let next: ReturnType<typeof loadNext>;

/**
 * The production build on a port, with a runtime of its own in this process. All such servers share
 * one Next.js, so a start costs a tenth of a process's. A test that kills its server needs `Server`.
 */
export async function startInProcess(given) {
  next ??= loadNext({ dev: false });
  const served = deferred();
  const host = createHost(served.promise);
  const PORT = String(await listenOnLoopback(host, Number(given.PORT ?? 0)));
  const variables = {
    WEFT_TOKEN: TOKEN,
    WEFT_LOG_LEVEL: "silent",
    WEFT_CHROMIUM: process.env.WEFT_CHROMIUM,
    ...given,
    PORT,
  };
  const weft = await boot(loadConfig(variables, join(scratchFolder(), ".env")));
  const { handle, upgrade } = await next;
  served.resolve({
    apps: weft.apps,
    next: { handle: (...asked) => runtimes.run(weft, handle, ...asked), upgrade },
  });
  let closed: Promise<void>;
  return {
    url: `http://127.0.0.1:${PORT}`,
    variables,
    stop() {
      host.close().closeAllConnections();
      closed ??= weft.close();
      return closed;
    },
  };
}
