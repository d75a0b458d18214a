import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { listenOnLoopback, scratchFolder } from "./machine";

/** In place of `web/resolve`: names below `.test` lead to the loopback, and no other name is looked up. */
export const testNames = {
  async resolveName(name) {
    if (/^127\.[\d.]+$/.test(name)) return [name];
    if (name === "localhost" || (name.endsWith(".test") && name !== "unknown.test")) return ["127.0.0.1"];
    throw new Error(`The name ${name} can't be resolved.`);
  },
};

/** A key and a certificate for these names, and the certificate's file. */
export function certificateFor(...names) {
  const folder = scratchFolder();
  const request =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test -addext";
  execFileSync("openssl", [...request.split(" "), `subjectAltName=${names.map((name) => `DNS:${name}`)}`], {
    cwd: folder,
    stdio: "ignore",
  });
  return {
    key: readFileSync(join(folder, "key")),
    cert: readFileSync(join(folder, "cert")),
    file: join(folder, "cert"),
  };
}

/** A web server on the loopback until the test ends. It keeps the requests that it got. */
export async function site(answer = (_request, response) => response.end("reached\n"), tls = undefined) {
  const requests = [];
  const listener = async (request, response) => {
    const { method, url, headers } = request;
    requests.push({ method, url, headers, body: await text(request).catch(() => "") });
    answer(request, response);
  };
  const server = tls ? createTlsServer(tls, listener) : createServer(listener);
  const port = await listenOnLoopback(server);
  onTestFinished(() => server.close().closeAllConnections());
  return { server, port, requests };
}
