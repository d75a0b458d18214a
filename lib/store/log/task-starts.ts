import { sql } from "drizzle-orm";
import type { Connection } from "@/db/connection";
import { nextSlice } from "@/db/slices";
import type { OmniMessage, PromptPayload } from "@/lib/protocol/messages";

export interface TaskStart {
  task_id: string;
  /** The position of its first prompt. */
  seq: number;
  /** The ids under which prompts that joined it were sent. */
  steerIds: string[];
}

/** A chat's tasks, oldest first. */
export async function taskStarts({ db, slice }: Connection, rootId: string): Promise<TaskStart[]> {
  const tasks: TaskStart[] = [];
  for (let after = "0"; ; ) {
    const from = sql`entries where root_id = ${rootId} and seq > ${after} and kind = 'prompt'`;
    const query = nextSlice({ columns: sql`seq, body`, from, order: sql`seq`, payload: sql`body` });
    const rows = await slice(async () => db.execute<{ seq: string; body: string }>(query));
    for (const { seq, body } of rows) {
      const { task_id = "", steer_id }: OmniMessage<PromptPayload>["payload"] = JSON.parse(body).payload;
      if (tasks.at(-1)?.task_id !== task_id) tasks.push({ task_id, seq: Number(seq), steerIds: [] });
      if (steer_id) tasks.at(-1)?.steerIds.push(steer_id);
      after = seq;
    }
    if (rows.length === 0) return tasks;
  }
}
