import type { ReactNode } from "react";
import { useShallow } from "zustand/react/shallow";
import { promptText } from "@/lib/client/drafts";
import { ellipsize } from "@/lib/common/text";
import { Select } from "../../ui/fields";
import { useChat, useChatState } from "../chat-context";
import type { Scope } from "./use-scope";

/** Says whose changes Review shows. Choosing the newest task follows the ones after it. */
export function ScopeChoice({ scope: { task_id, tool_call_id } }: { scope: Scope }): ReactNode {
  const chat = useChat();
  const prompts = useChatState(
    useShallow(({ view: { blocks, taskChanges } }) =>
      blocks.flatMap((block) =>
        block.type === "prompt" && !block.input[0]?.steer && taskChanges[block.input[0]?.task_id ?? ""]
          ? block
          : [],
      ),
    ),
  );
  const tasks = prompts.map(({ input }) => ({ id: input[0]?.task_id, words: promptText(input) })).reverse();
  return (
    <Select
      aria-label="Whose changes"
      value={tool_call_id ? "call" : task_id ? `task ${task_id}` : "chat"}
      onChange={({ target: { value } }) => {
        const taskId = /^task (.*)/s.exec(value)?.[1];
        chat.show({ tab: "changes", taskId, followsNewest: !!taskId && taskId === tasks[0]?.id });
      }}
      className="h-8! w-auto! flex-1 basis-40 truncate touch:h-11! sm:max-w-96"
    >
      {tool_call_id && <option value="call">One call</option>}
      {tasks.map(({ id, words }) => (
        <option key={id} value={`task ${id}`}>
          Task: {ellipsize(words.replace(/\s+/g, " "), 70) || "attachments"}
        </option>
      ))}
      {task_id && !tasks.some(({ id }) => id === task_id) && (
        <option value={`task ${task_id}`}>An earlier task</option>
      )}
      <option value="chat">Whole chat</option>
    </Select>
  );
}
