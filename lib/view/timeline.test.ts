import { expect, test } from "vitest";
import { axisOf, lanesOf, splitTasks, taskLabels } from "./timeline";

const at = (seconds, payload) => ({
  id: `${seconds} ${payload.type}`,
  timestamp: new Date(seconds * 1000).toISOString(),
  payload,
});
const prompt = (task_id) => ({ type: "text", role: "user", text: task_id, task_id });
const end = { type: "request_end", status: "completed" };
const axes = (messages) => splitTasks(messages).map((task) => axisOf(task, lanesOf(task)));

test("a task's axis has its own work only, whatever people did before and after", () => {
  const messages = [
    at(1, { type: "transfer" }),
    at(10, prompt("First")),
    at(10, { type: "request_begin" }),
    at(17, end),
    at(62, { type: "undo", task_id: "First" }),
    at(70, { type: "job_end" }),
    at(80, { type: "compaction_begin", reason: "manual" }),
    at(82, { type: "compaction_end", reason: "manual", status: "completed" }),
    at(90, prompt("Second")),
    at(90, { type: "request_begin" }),
    at(91, { type: "tool_call", tool_call_id: "a", name: "t", arguments: "{}", stop_reason: "completed" }),
    at(91, end),
    at(94, { type: "tool_call_output", tool_call_id: "a", stop_reason: "aborted" }),
    at(200, { type: "undo", task_id: "Second" }),
  ];
  expect(axes(messages)).toEqual([
    { start: 10_000, length: 7000 },
    { start: 80_000, length: 2000 },
    { start: 90_000, length: 4000 },
  ]);
  expect(taskLabels(splitTasks(messages))).toEqual([
    "Task 1: First",
    "Compaction after task 1",
    "Task 2: Second",
  ]);
});
