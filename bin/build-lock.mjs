import { createHash } from "node:crypto";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { connect, createServer } from "node:net";

// The lock is a listening socket, which the kernel closes with its process, however that ends.
// Linux can name one without a file, so there a killed build leaves nothing behind.
function lockOf(/** @type {string} */ folder) {
  const name = `weft-build-${createHash("sha256").update(folder).digest("hex").slice(0, 16)}`;
  return process.platform === "linux" ? `\0${name}` : `/tmp/${name}`;
}

/** Resolves once this process alone builds in the current folder, which lasts until it exits. */
export async function lockBuild() {
  const lock = lockOf(process.cwd());
  while (true) {
    const server = createServer((waiter) => waiter.unref())
      .listen(lock)
      .unref();
    const error = await once(server, "listening").then(
      () => undefined,
      (failure) => failure,
    );
    if (!error) return void process.on("exit", () => server.close());
    if (error.code !== "EADDRINUSE") throw error;
    const holder = connect(lock, () => console.error("Waiting for another build in this folder…")).resume();
    const end = await once(holder, "close").then(
      () => undefined,
      (failure) => failure.code,
    );
    // Nobody listens, so the holder was killed.
    if (end === "ECONNREFUSED" && lock.startsWith("/")) rmSync(lock, { force: true });
  }
}
