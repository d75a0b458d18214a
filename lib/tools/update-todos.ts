import { z } from "zod";
import { LIMITS } from "@/lib/protocol/limits";
import { todo } from "@/lib/protocol/payloads";
import { defineTool, type ToolRun } from "./tool";

export const updateTodos = defineTool({
  name: "update_todos",
  description: "Replaces the checklist that the user sees.",
  schema: z.object({
    todos: z.array(todo.extend({ text: z.string().trim().min(1).max(500) })).max(LIMITS.todos),
  }),
  effect: () => ({ speaks: "tells" }),
  async *run({ todos }): ToolRun {
    const done = todos.filter(({ status }) => status === "done").length;
    yield todos.length > 0 ? `${done} of ${todos.length} done.` : "The checklist is cleared.";
    return { status: "completed", todos };
  },
});
