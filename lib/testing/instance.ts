import { connect, createServer } from "node:net";
import { join } from "node:path";
import { boot } from "@/lib/server/boot";
import { loadConfig } from "@/lib/server/config/config";
import { listenOnLoopback, scratchFolder } from "./machine";

/** A server's runtime in this process, whose line to PostgreSQL can be held up or cut at any byte. */
export async function startInstance(variables) {
  const url = new URL(variables.DATABASE_URL);
  const target = { host: url.hostname, port: Number(url.port) };
  const sockets = new Set();
  let state = "open";
  const line = createServer({ noDelay: true }, (near) => {
    if (state === "cut") return near.destroy();
    const far = connect({ ...target, noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on("data", (chunk) => to.write(chunk)).on("error", () => {});
      from.on("close", () => sockets.delete(from) && to.destroy());
      if (state === "held") from.pause();
    }
  });
  url.port = String(await listenOnLoopback(line));
  const weft = await boot(
    loadConfig({ ...variables, DATABASE_URL: url.href }, join(scratchFolder(), ".env")),
  );
  const become = (next, change) => {
    state = next;
    for (const socket of sockets) change(socket);
  };
  const close = () => weft.close().finally(() => line.close());
  return {
    weft,
    id: weft.services.instanceId,
    close,
    hold: () => become("held", (socket) => socket.pause()),
    release: () => become("open", (socket) => socket.resume()),
    /** Nothing more reaches the database, so the closing hands nothing over. */
    crash() {
      become("cut", (socket) => socket.destroy());
      return close();
    },
  };
}
