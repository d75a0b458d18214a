import { isPrompt, type OmniMessage, type Todo } from "./messages";

export function startsTask(message: OmniMessage): boolean {
  return !message.origin && isPrompt(message) && !("steer" in message.payload && message.payload.steer);
}

/** A chat's checklist is its root's last. A Stop ends it, and a finished one goes when the next task starts. */
export function todosAfter(todos: Todo[] | undefined, message: OmniMessage): Todo[] | undefined {
  const { payload, origin } = message;
  if (payload.type === "tool_call_output" && payload.todos && !origin) return payload.todos;
  if (payload.type === "abort" && payload.cause === "stop" && !origin) return undefined;
  return todos?.every(({ status }) => status === "done") && startsTask(message) ? undefined : todos;
}
