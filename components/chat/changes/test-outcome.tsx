import type { ReactNode } from "react";
import { lastLines, verdictIn } from "@/lib/view/outputs";
import { isTestRun } from "@/lib/view/runs";
import { callState, callsOf, changedFiles } from "@/lib/view/selectors";
import { argumentsOf } from "@/lib/view/text";
import { Revealed } from "../../tools/revealed";
import { useChat, useChatState } from "../chat-context";

/** How a finished task's last test run ended, and whether files changed after it. */
export function TestOutcome({ taskId }: { taskId: string }): ReactNode {
  // A finished task doesn't change, so this is worked out again only when older history arrives.
  useChatState((state) => state.before);
  const { blocks } = useChat().store.getState().view;
  const calls = callsOf(blocks.filter((block) => block.type === "turn" && block.begin.task_id === taskId));
  const index = calls.findLastIndex(isTestRun);
  const last = calls[index];
  if (!last) return null;
  const cmd = String(argumentsOf(last.content).cmd);
  // After a pipe or a further command, the exit code isn't the tests' own.
  const byCode = callState(last, false) === "done" && (/[|;\n]/.test(cmd.trim()) ? undefined : true);
  const hasPassed = byCode ?? verdictIn(lastLines(last.output?.content ?? ""))?.hasPassed;
  return (
    <span className="flex gap-1 text-muted text-xs">
      <code className="truncate">
        <Revealed text={cmd} />
      </code>
      <span className={`shrink-0 ${hasPassed ? "text-accent" : hasPassed === false ? "text-danger" : ""}`}>
        {hasPassed ? "passed" : hasPassed === false ? "failed" : "ran"}
      </span>
      {calls.slice(index + 1).some(changedFiles) && <span className="shrink-0">before the last change</span>}
    </span>
  );
}
