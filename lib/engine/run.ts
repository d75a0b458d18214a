import { onAbort, sharedAbortController } from "@/lib/common/abort";
import type { OmniMessage } from "@/lib/protocol/messages";
import { isSeenBy } from "@/lib/trace/entries";
import { compact } from "./compaction";
import { MergeQueue } from "./merge-queue";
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
      const queue = new MergeQueue();
      const work = sharedAbortController();
      const stopListening = onAbort(options.signal, () => work.abort(options.signal.reason));
      try {
        const session = await Session.load(
          { ports, options, queue, runningSubagents: 0, runTask },
          sessionId,
          [],
        );
        const task = options.compact
          ? compact(session, "manual", work.signal)
          : runTask(session, newMessages, work.signal);
        task.finally(() => queue.close()).catch(() => {});
        while (true) {
          await queue.ready();
          const batch = queue.take();
          if (batch.length === 0) break;
          await ports.trace.append(batch);
          for (const { kind, message } of batch) if (isSeenBy("run", kind)) yield message;
        }
        await task;
      } finally {
        // Nothing may run on that can no longer be recorded.
        work.abort("The run has ended.");
        stopListening();
      }
    },
  };
}
