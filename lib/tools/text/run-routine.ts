import { ThreadPool } from "@/lib/common/thread-pool";
import { CodedError } from "@/lib/engine/coded-error";
import type { Code } from "@/lib/protocol/codes";
import { TEXT_ROUTINES } from "./routines";

type Routines = typeof TEXT_ROUTINES;
export type ResultOrError<Result> = { result: Result } | { code: Code; message: string };

/** Below this, the work takes less time than a thread takes to start. */
const INLINE_BYTES = 256 * 1024;
/** Each thread may hold several copies of a large file, so there are few, and they don't stay. */
const threads = new ThreadPool<unknown, unknown>({ entry: "#text-worker", maxThreads: 2, idleMs: 0 });

/** Runs a routine on a file's bytes, and for a large file in a thread. */
export async function runTextRoutine<Name extends keyof Routines>(
  name: Name,
  bytes: Buffer | undefined,
  input: Parameters<Routines[Name]>[1],
  signal: AbortSignal,
): Promise<ReturnType<Routines[Name]>> {
  if ((bytes?.length ?? 0) + JSON.stringify(input).length < INLINE_BYTES)
    return Reflect.apply(TEXT_ROUTINES[name], undefined, [bytes, input]);
  const reply = (await threads.run({ name, bytes, input }, signal)) as ResultOrError<
    ReturnType<Routines[Name]>
  >;
  if ("code" in reply) throw new CodedError(reply.code, reply.message);
  const { result } = reply;
  // A Buffer arrives as a plain array of bytes.
  return "bytes" in result
    ? { ...result, bytes: Buffer.from(result.bytes.buffer, result.bytes.byteOffset, result.bytes.length) }
    : result;
}
