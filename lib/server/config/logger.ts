import { type Logger, pino } from "pino";
import { errorCode } from "@/lib/common/text";

/** An error's message may quote a query's parameters or a key, so only its code and place are logged. */
function describeSafely(error: unknown): Record<string, unknown> {
  if (!(error instanceof Error)) return { type: typeof error };
  const frames = error.stack?.slice(error.stack.indexOf(error.message) + error.message.length).trim();
  return { type: error.name, code: errorCode(error), frames };
}

export function createLogger(level: string): Logger {
  return pino({ level, base: { pid: process.pid }, serializers: { error: describeSafely } }, process.stderr);
}
