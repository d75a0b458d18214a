import { once } from "node:events";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import { Semaphore } from "@/lib/common/semaphore";
import { CodedError } from "@/lib/engine/coded-error";
import type { Code } from "@/lib/protocol/codes";
import { TEXT_JOBS } from "./jobs";

type Jobs = typeof TEXT_JOBS;
export type Outcome<Result> = { result: Result } | { code: Code; message: string };

/** Below this, the work takes less time than a thread takes to start. */
const INLINE_BYTES = 256 * 1024;
/** Each may hold several copies of a large file. */
const threads = new Semaphore(2);

/** Runs a job on a file's bytes, and for a large one in a thread that ends with it. */
export async function runTextJob<Name extends keyof Jobs>(
  name: Name,
  bytes: Buffer | undefined,
  input: Parameters<Jobs[Name]>[1],
  signal: AbortSignal,
): Promise<ReturnType<Jobs[Name]>> {
  if ((bytes?.length ?? 0) + JSON.stringify(input).length < INLINE_BYTES)
    return Reflect.apply(TEXT_JOBS[name], undefined, [bytes, input]);
  const release = await threads.acquire(signal);
  let worker: Worker | undefined;
  try {
    signal.throwIfAborted();
    worker = new Worker(createRequire(import.meta.url).resolve("#text-worker"), {
      workerData: { name, bytes, input },
      execArgv: [],
    });
    const outcome: Outcome<ReturnType<Jobs[Name]>> = (await once(worker, "message", { signal }))[0];
    if ("code" in outcome) throw new CodedError(outcome.code, outcome.message);
    const { result } = outcome;
    // A Buffer arrives as a plain array of bytes.
    return "bytes" in result
      ? { ...result, bytes: Buffer.from(result.bytes.buffer, result.bytes.byteOffset, result.bytes.length) }
      : result;
  } finally {
    await worker?.terminate();
    release?.();
  }
}
