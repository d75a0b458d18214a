import type { JobScope } from "@/lib/store/jobs";
import type { VisibleChat } from "@/lib/store/sessions/readers";

/** The jobs that someone with this access sees. */
export function jobScopeOf({ id, chat_id, access }: VisibleChat): JobScope {
  return access === "own" ? { chatId: chat_id } : { rootId: id };
}
