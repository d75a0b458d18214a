import { execFile } from "node:child_process";
import { createRequire } from "node:module";
import { promisify } from "node:util";
import { Semaphore } from "@/lib/common/semaphore";
import { CodedError } from "@/lib/engine/coded-error";
import type { Page, PageRequest } from "../text/page";
import type { ResultOrError } from "../text/run-routine";

export interface DocumentRequest extends PageRequest {
  type: "pdf" | "html" | "text";
}

const SECONDS = 30;
const HEAP_MB = 512;
/** A PDF's streams unpack outside the heap. */
const MEMORY_MB = 1536;
const readers = new Semaphore(2);

export function isPdf(bytes: Buffer): boolean {
  return bytes.toString("latin1", 0, 5) === "%PDF-";
}

/** Parses what a stranger may have made in a process of its own, with limits on time and memory. */
export async function readDocument(
  bytes: Buffer,
  request: DocumentRequest,
  signal: AbortSignal,
): Promise<Page> {
  const release = await readers.acquire(signal);
  try {
    const reader = createRequire(import.meta.url).resolve("#document-reader");
    const node = [process.execPath, `--max-old-space-size=${HEAP_MB}`, reader, JSON.stringify(request)];
    const limited = `ulimit -c 0; ulimit -t ${SECONDS}; ulimit -d ${MEMORY_MB * 1024}; exec "$@"`;
    const reading = promisify(execFile)("/bin/sh", ["-c", limited, "sh", ...node], {
      env: { NODE_ENV: "production" },
      timeout: SECONDS * 1000,
      killSignal: "SIGKILL",
      signal,
    });
    reading.child.stdin?.on("error", () => {}).end(bytes);
    const { stdout } = await reading.catch(() => {
      signal.throwIfAborted();
      const limits = `${SECONDS} s or ${HEAP_MB} MB of memory`;
      throw new CodedError(
        "document_too_complex",
        `Reading ${request.file_path} took more than ${limits}, and was given up.`,
      );
    });
    const reply: ResultOrError<Page> = JSON.parse(stdout.slice(stdout.lastIndexOf("\n")));
    if ("code" in reply) throw new CodedError(reply.code, reply.message);
    return reply.result;
  } finally {
    release?.();
  }
}
