import { isSeenBy } from "@/lib/protocol/entries";
import type { OmniMessage } from "@/lib/protocol/messages";
import { onAbort, sharedAbortController } from "./abort";
import { compact } from "./compaction";
import type { Ports, RunOptions } from "./ports";
import { Session } from "./session";
import { runTask } from "./task";

export interface Engine {
  /**
   * Runs a task for the prompts, or with none, carries on the task that the Trace shows unfinished.
   * Each message is committed to the Trace before it is yielded.
   */
  run(newMessages: OmniMessage[], options: RunOptions): AsyncGenerator<OmniMessage, void>;
}

export function createEngine(sessionId: string, ports: Ports): Engine {
  return {
    async *run(newMessages, options) {
      const work = sharedAbortController();
      const stopListening = onAbort(options.signal, () => work.abort(options.signal.reason));
      try {
        const session = await Session.load({ ports, options, runningSubagents: 0, runTask }, sessionId, []);
        const batches = options.compact
          ? compact(session, "manual", work.signal)
          : runTask(session, newMessages, work.signal);
        for await (const entries of batches) {
          await ports.trace.append(entries).catch((error: unknown) => {
            work.abort();
            throw error;
          });
          for (const { kind, message } of entries) if (isSeenBy("run", kind)) yield message;
        }
      } finally {
        // Nothing may run on that can no longer be recorded.
        work.abort();
        stopListening();
      }
    },
  };
}
