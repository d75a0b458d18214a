import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { freePort } from "./machine";

const EVERYTHING = resolve("node_modules/@modelcontextprotocol/server-everything/dist/index.js");

export const everythingOverStdio = { command: process.execPath, args: [EVERYTHING, "stdio"] };

/** The reference server listens on every address unless it is made not to. */
const LOOPBACK_ONLY = `import { Server } from "node:net";
const listen = Server.prototype.listen;
Server.prototype.listen = function (port, ready) { return listen.call(this, Number(port), "127.0.0.1", ready); };`;

export async function startEverythingOverHttp() {
  const port = await freePort();
  const args = [
    "--import",
    `data:text/javascript,${encodeURIComponent(LOOPBACK_ONLY)}`,
    EVERYTHING,
    "streamableHttp",
  ];
  const child = spawn(process.execPath, args, {
    env: { PORT: String(port) },
    stdio: ["ignore", "ignore", "pipe"],
  });
  await once(child.stderr, "data");
  return { url: `http://127.0.0.1:${port}/mcp`, stop: () => child.kill() };
}

const UNRULY = `require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const reply = (result) => console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
  if (method === "initialize") reply({ protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "unruly", version: "1" } });
  if (method === "tools/list") reply({ tools: ["crash", "rubbish", "hang", "fine.tool"].map((name) => ({ name, inputSchema: { type: "object" } })) });
  if (params?.name === "crash") process.exit(1);
  if (params?.name === "rubbish") { console.log("not json"); reply({ content: 7 }); }
  if (params?.name === "fine.tool") reply({ content: [{ type: "text", text: "fine" }] });
});`;

/** A server whose tools crash it, return rubbish, or never answer. */
export const unrulyServer = { command: process.execPath, args: ["-e", UNRULY] };
