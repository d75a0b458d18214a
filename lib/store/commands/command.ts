import type { commands } from "@/db/schema";
import type { FilesRestored, JobEnd, NamedUser, PromptPayload, Verdict } from "@/lib/protocol/messages";
import type { WhenBusy } from "@/lib/protocol/resources";

export interface PromptBody {
  /** The id that its first message gets. */
  message_id: string;
  input: PromptPayload[];
}

/** All that a task can be told. A root has one command of a type for each key. */
export type Command = {
  key: string;
  status: typeof commands.$inferSelect.status;
} /** Its body may be large, so it is read only when it is needed. */ & (
  | { type: "prompt"; when_busy: WhenBusy | null; sender_id?: string | null; body?: PromptBody }
  | { type: "answer"; body: Verdict }
  /** Its key is the id of the undo's or the redo's row in `checkpoints`. */
  | {
      type: "restore";
      body: Pick<FilesRestored, "action" | "undo_id" | "task_id" | "task_ids" | "partial"> & {
        workspace: string;
        record: string;
      };
    }
  | { type: "compact" }
  | { type: "stop"; body: { user?: NamedUser; afterRestore?: true } }
  | { type: "stop_call" }
  /** Like a prompt, it waits for the next task if none is running. */
  | { type: "job_end"; body: JobEnd }
);

export type CommandOf<Type extends Command["type"]> = Extract<Command, { type: Type }>;
export type CommandId = Pick<Command, "type" | "key">;

export function ofType<Type extends Command["type"]>(all: Command[], type: Type): CommandOf<Type>[] {
  return all.filter((command): command is CommandOf<Type> => command.type === type);
}

export function isSame(a: CommandId, b: CommandId): boolean {
  return a.type === b.type && a.key === b.key;
}

export function isOpen({ status }: Command): boolean {
  return status === "waiting" || status === "taken";
}
