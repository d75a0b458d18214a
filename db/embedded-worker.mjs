// Runs PGlite off the main thread and speaks the PostgreSQL wire protocol over the message port.
// Run as a program, it only makes a new database in the folder that it is given.
// It stays unbundled, so that PGlite finds its own WebAssembly files.
import { fsyncSync } from "node:fs";
import { parentPort, workerData } from "node:worker_threads";
import { PGlite } from "@electric-sql/pglite";
import { NodeFS } from "@electric-sql/pglite/nodefs";

const { folder, planner } = workerData ?? { folder: process.argv[2], planner: {} };
const TERMINATE = "X".charCodeAt(0);

// Small buffers keep memory level. Under load, the WAL may keep enough files to reuse from one
// checkpoint to the next, since making one holds up all commits.
const SETTINGS = [
  "shared_buffers=16MB",
  "min_wal_size=32MB",
  "max_wal_size=192MB",
  "fsync=on",
  // Emscripten's `fdatasync` does nothing.
  "wal_sync_method=fsync",
  ...Object.entries(planner).map((setting) => setting.join("=")),
];

/** Emscripten's file system for Node has no `fsync`, and reports success for one all the same. */
class SyncingFS extends NodeFS {
  /** @type {NodeFS["init"]} */
  async init(pg, options) {
    const { emscriptenOpts } = await super.init(pg, options);
    emscriptenOpts.preRun?.push(({ NODEFS }) => {
      NODEFS.stream_ops.fsync = (/** @type {{ nfd: number }} */ { nfd }) =>
        NODEFS.tryFSOperation(() => fsyncSync(nfd) ?? 0);
    });
    return { emscriptenOpts };
  }
}

const database = await PGlite.create({
  fs: new SyncingFS(folder),
  startParams: [...PGlite.defaultStartParams, ...SETTINGS.flatMap((setting) => ["-c", setting])],
});
let unread = Buffer.alloc(0);
let greeted = false;

/** Cuts off the whole messages that have arrived. The first has no type byte. */
function takeMessages() {
  const messages = [];
  while (true) {
    const typeBytes = greeted ? 1 : 0;
    if (unread.length < typeBytes + 4) return messages;
    const length = typeBytes + unread.readInt32BE(typeBytes);
    if (unread.length < length) return messages;
    if (!greeted || unread[0] !== TERMINATE) messages.push(unread.subarray(0, length));
    unread = unread.subarray(length);
    greeted = true;
  }
}

/** @param {Uint8Array | "connect" | "close"} input */
async function handle(input) {
  if (input === "close") {
    await database.close();
    parentPort?.close();
  } else if (input === "connect") {
    unread = Buffer.alloc(0);
    greeted = false;
    await database.exec("rollback");
    await database.exec("deallocate all");
  } else {
    unread = Buffer.concat([unread, input]);
    /** @type {Buffer[]} */
    const replies = [];
    /** @param {Uint8Array} data */
    const onRawData = (data) => void replies.push(Buffer.from(data));
    // `execProtocolRaw` would also parse each reply, and keep it for good.
    for (const message of takeMessages())
      await database.execProtocolRawStream(message, { syncToFs: false, onRawData });
    const reply = Buffer.concat(replies);
    if (reply.length > 0) parentPort?.postMessage(new Uint8Array(reply));
  }
}

let previous = Promise.resolve();
parentPort?.on("message", (input) => {
  previous = previous.then(() => handle(input));
});
parentPort?.postMessage("ready");
if (!parentPort) await database.close();
