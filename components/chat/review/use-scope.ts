import type { Panel } from "@/lib/client/chat-store";
import { useChatState } from "../chat-context";

/** Whose changes are shown, as the API names it. With neither, the whole chat's. */
export interface Scope {
  task_id?: string;
  tool_call_id?: string;
}

export function useScope({ callId, taskId, followsNewest }: Panel): Scope {
  const newest = useChatState(({ view: { blocks, taskChanges } }) => {
    const last = blocks.findLast((block) => block.type === "turn" && taskChanges[block.begin.task_id]?.files);
    return last?.type === "turn" ? last.begin.task_id : undefined;
  });
  return callId ? { tool_call_id: callId } : { task_id: (followsNewest && newest) || taskId };
}
