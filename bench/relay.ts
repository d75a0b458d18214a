import { spawn } from "node:child_process";
import { once } from "node:events";

const RELAY = `
const http = require("node:http");
const server = http.createServer((request, response) => {
  request.pipe(http.request(process.argv[1], { method: "POST" }, (reply) => reply.pipe(response)));
}).listen({ port: 0, host: "127.0.0.1", backlog: 4096 }, () => console.log(server.address().port));
process.stdin.on("end", () => process.exit()).resume();`;

/** The floor: a process that only pipes the provider's bytes. */
export async function startRelay(providerUrl: string): Promise<{ url: string; close(): void }> {
  const child = spawn(process.execPath, ["-e", RELAY, `${providerUrl}/chat/completions`]);
  const [port] = await once(child.stdout, "data");
  return { url: `http://127.0.0.1:${Number(port)}`, close: () => child.kill() };
}
