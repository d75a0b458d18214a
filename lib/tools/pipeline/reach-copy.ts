import { effectOf } from "../built-in";
import { type Effect, writesFiles } from "../effect";
import type { Workspace } from "../files/workspace";
import type { Step } from "./step";

/** To `read`, a chat needs its copy only if it has one already. To `write`, it needs one in any case. */
export type Need = "read" | "write";

/** A chat's workspace, which moves from the project to the chat's copy when that is made. */
export interface Workplace {
  /** Within the folders that are granted at the moment. */
  current(): Workspace;
  /** Has the copy ready, as far as it is needed. */
  reach(need: Need, signal: AbortSignal): Promise<void>;
  /** What the model should know about that, and hasn't been told. */
  takeNews(): string[];
}

function needOf(effect: Effect): Need | undefined {
  if (writesFiles(effect) || effect.runs) return "write";
  return effect.reads && "read";
}

/** No later step sees the project itself with a call that could change it. */
export function reachCopy(workplace: Workplace): Step {
  return async function* (call, { sandbox, signal }, next) {
    const need = needOf(effectOf(call, sandbox));
    if (need) await workplace.reach(need, signal);
    const result = yield* next({ workspace: workplace.current() });
    const news = workplace.takeNews().map((text) => `[${text}]`);
    return news.length > 0 ? { ...result, note: [...news, result.note].filter(Boolean).join("\n") } : result;
  };
}
