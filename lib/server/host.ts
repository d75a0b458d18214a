import { createServer, type RequestListener, type Server } from "node:http";
import { PACKAGE_ROOT } from "@/db/location";

const BAD_PATH = { code: "invalid_request", message: "The path holds a percent escape that isn't UTF-8." };

/** An HTTP server whose requests wait until there is a listener for them. */
export function createHost(listener: Promise<RequestListener>): Server {
  const server = createServer(async (request, response) => {
    if (isDecodable(request.url)) (await listener)(request, response);
    else
      response
        .writeHead(400, { "content-type": "application/json" })
        .end(JSON.stringify({ error: BAD_PATH }));
  });
  // Longer than a proxy's, so that the proxy never sends a request into a connection that is closing.
  server.keepAliveTimeout = 75_000;
  return server;
}

/** Loads Next.js, which serves the pages and the routes. Hot reload needs the server and its port. */
export async function loadNext(options: {
  dev: boolean;
  port?: number;
  httpServer?: Server;
}): Promise<RequestListener> {
  Object.assign(process.env, {
    NODE_ENV: options.dev ? "development" : "production",
    NEXT_TELEMETRY_DISABLED: "1",
  });
  const { default: next } = await import("next");
  const app = next({ ...options, dir: PACKAGE_ROOT, hostname: "localhost" });
  await app.prepare();
  const handle = app.getRequestHandler();
  return (request, response) => void handle(request, response);
}

/** Next answers 500 to a path that it can't decode. */
function isDecodable(url = ""): boolean {
  try {
    decodeURIComponent(url.split("?")[0] ?? "");
    return true;
  } catch {
    return false;
  }
}
