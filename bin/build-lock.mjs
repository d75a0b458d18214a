import { once } from "node:events";
import { rmSync } from "node:fs";
import { connect, createServer } from "node:net";

// The lock is a listening socket, which the kernel closes with its process, however that ends.
// Its path is relative, since a socket's path must be short.
const LOCK = ".build-lock";

/** Resolves once this process alone builds in the current folder, which lasts until it exits. */
export async function lockBuild() {
  while (true) {
    const server = createServer((waiter) => waiter.unref())
      .listen(LOCK)
      .unref();
    const error = await once(server, "listening").then(
      () => undefined,
      (failure) => failure,
    );
    if (!error) return void process.on("exit", () => server.close());
    if (error.code !== "EADDRINUSE") throw error;
    const holder = connect(LOCK, () => console.error("Waiting for another build in this folder…")).resume();
    const end = await once(holder, "close").then(
      () => undefined,
      (failure) => failure.code,
    );
    // Nobody listens, so the holder was killed.
    if (end === "ECONNREFUSED") rmSync(LOCK, { force: true });
  }
}
