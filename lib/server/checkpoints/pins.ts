import type { HoldingRow } from "@/lib/store/checkpoints";

/** The rows of each task, undo and redo that is still saved, newest first. */
export function savedTasks(rows: HoldingRow[]): HoldingRow[][] {
  const tasks = new Map<string, HoldingRow[]>();
  for (const row of rows.filter(({ record }) => record)) {
    const key = row.kind === "undo" || row.kind === "redo" ? row.id : `${row.root_id} ${row.task_id}`;
    if (!tasks.has(key)) tasks.set(key, []);
    tasks.get(key)?.push(row);
  }
  return [...tasks.values()];
}

/**
 * The tasks that don't expire to make room for a chat: of other people, the latest and all that ran unasked;
 * of the same person, the latest that ran unasked in each other chat. Without a chat, everyone is another person.
 */
export function pinnedTasks(
  tasks: HoldingRow[][],
  chat: { id: string; user_id: string } | undefined,
): HoldingRow[][] {
  const met = new Set<string>();
  const isFirst = (key: string): boolean => !met.has(key) && met.add(key).has(key);
  return tasks.filter((task) => {
    const [row] = task;
    if (!row || row.root_id === chat?.id) return false;
    const wasUnasked = task.some(({ was_unasked }) => was_unasked);
    if (row.user_id === chat?.user_id) return wasUnasked && isFirst(row.root_id);
    return isFirst(row.user_id) || wasUnasked;
  });
}
