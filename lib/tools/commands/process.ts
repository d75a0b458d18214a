import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { onAbort } from "@/lib/common/abort";
import { KeyedLock } from "@/lib/common/keyed-lock";

export interface Launch {
  argv: string[];
  env: NodeJS.ProcessEnv;
  /** Open files, which the program gets from descriptor 3 on. */
  descriptors?: number[];
  /** Without it, the program gets none. */
  input?: Readable;
  onStart?(pid: number): void;
  /** Called once the program has exited or has failed to start, whether or not anyone still reads it. */
  afterExit?(): Promise<void>;
  /** Aborts if the sandbox stops protecting something, so that the program must end. */
  unguarded?: AbortSignal;
}

/**
 * Waits for its input to close, which also happens when the server is killed. Then it ends the
 * command's process group, and on Linux whatever left the group but still carries its mark.
 */
const WATCHDOG = `
read group; read never
kill -s KILL -- "-$group"
for file in $(grep -lsF "WEFT_COMMAND_ID=$1" /proc/[0-9]*/environ); do
  file=\${file#/proc/}; kill -s KILL "\${file%/environ}"
done`;

/** How long output may trail the exit, if something that escaped still holds the pipe. */
const TRAIL_MS = 500;

const MAX_OUTPUT_CHARS = 1_000_000;

/** Starting a process holds up the main thread, so each turn of the event loop starts those of one command. */
const starts = new KeyedLock();

/** Yields a program's output and returns its exit code or signal. Nothing it starts outlives it. */
export async function* runProcess(
  { argv, env, descriptors = [], input, onStart, afterExit }: Launch,
  cwd: string,
  signal: AbortSignal,
): AsyncGenerator<string, number | string> {
  await starts.hold("", () => nextTurn());
  const mark = crypto.randomUUID();
  const watchdog = spawn("/bin/sh", ["-c", WATCHDOG, "weft-watchdog", mark], {
    env,
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  watchdog.stdin.on("error", () => {});
  const endTree = (): void => void watchdog.stdin.end();
  const stopListening = onAbort(signal, endTree);
  let exit: Promise<number | string> | undefined;
  try {
    await once(watchdog, "spawn");
    signal.throwIfAborted();
    // One pipe for both streams keeps their order.
    const child = spawn("/bin/sh", ["-c", 'exec "$@" 2>&1', "sh", ...argv], {
      cwd,
      env: { ...env, WEFT_COMMAND_ID: mark },
      detached: true,
      stdio: [input ? "pipe" : "ignore", "pipe", "ignore", ...descriptors],
    });
    if (child.stdin) input?.pipe(child.stdin.on("error", () => {}));
    if (child.pid) watchdog.stdin.write(`${child.pid}\n`);
    if (child.pid) onStart?.(child.pid);
    await once(child, "spawn");
    exit = new Promise<number | string>((resolve) => {
      child.once("exit", async (code, killedBy) => {
        endTree();
        setTimeout(() => setImmediate(() => child.stdout?.push(null)), TRAIL_MS).unref();
        await afterExit?.();
        resolve(code ?? killedBy ?? "a signal");
      });
    });
    yield* child.stdout?.setEncoding("utf8") ?? [];
    return await exit;
  } finally {
    stopListening();
    endTree();
    if (!exit) await afterExit?.();
  }
}

/** For a program of Weft's own, whose output is short. */
export async function runToEnd(
  launch: Launch,
  signal: AbortSignal,
): Promise<{ ending: number | string; output: string }> {
  const pieces = runProcess(launch, "/", signal);
  let output = "";
  for (let next = await pieces.next(); ; next = await pieces.next()) {
    if (next.done) {
      signal.throwIfAborted();
      return { ending: next.value, output };
    }
    if (output.length < MAX_OUTPUT_CHARS) output += next.value;
  }
}
