import type { ToolResult } from "@/lib/engine/ports";
import { isLoopbackName, parseHost } from "@/lib/protocol/hosts";
import type { ToolCall } from "@/lib/protocol/messages";
import { effectOf } from "../built-in";
import { NO_NETWORK } from "../confinement";
import { type Effect, namedHosts } from "../effect";
import { exactHosts } from "../network/host-groups";
import { type Opening, Passage } from "../network/passage";
import type { Confinement, ToolContext } from "../tool";
import type { Output } from "./step";

/** Gives each command and each use of the browser its passage, and adds to the result what went through it. */
export class OpenHostsStep {
  private readonly passages = new Map<string, Passage>();

  constructor(private readonly confinement: () => Confinement | undefined) {}

  async *step(call: ToolCall, context: ToolContext, next: (more?: Partial<ToolContext>) => Output): Output {
    const effect = effectOf(call, context.sandbox);
    if (!effect.runs && !effect.browses) return yield* next();
    const passage = this.passageFor(effect, context);
    this.passages.set(call.tool_call_id, passage);
    const result = yield* next({ passage });
    const note = [...passage.takeProblems(), result.note].filter(Boolean).join("\n");
    const traffic = this.trafficOf(call);
    if (!context.signal.aborted) this.passages.delete(call.tool_call_id);
    return { ...result, ...(note && { note }), ...traffic };
  }

  /** Also for a call that a Stop ended. */
  trafficOf({ tool_call_id }: ToolCall): Pick<ToolResult, "reached"> {
    const reached = this.passages.get(tool_call_id)?.traffic() ?? [];
    return reached.length > 0 ? { reached } : {};
  }

  private passageFor(effect: Effect, { chat, mustBeUndoable }: ToolContext): Passage {
    const { way, remembered, groups } = chat.hosts;
    // Only a member's command gets here with the whole network asked for: anyone else's has the machine's own.
    const isPublicOpen = effect.reaches === "network";
    const allowed = isPublicOpen ? way.WEFT_FETCH_ALLOW : mustBeUndoable ? [] : namedHosts(effect);
    const isClosed = (): boolean => this.confinement()?.network === false;
    const ofJobs = async (): Promise<string[]> =>
      effect.browses ? (await chat.jobs.running()).flatMap(({ hosts }) => hosts) : [];
    return new Passage({
      way,
      async opening(): Promise<Opening> {
        const named = [...allowed, ...(await remembered()), ...(await ofJobs())];
        return isClosed()
          ? { hosts: [], isPublicOpen: false }
          : { hosts: await exactHosts(named, groups), isPublicOpen };
      },
      advice(host): string {
        if (isClosed()) return NO_NETWORK;
        if (!effect.browses) return `To ask for it, call the command again with hosts: ["${host}"].`;
        return isLoopbackName(parseHost(host)?.name ?? "")
          ? "Start the server as a background job, without network true."
          : "To ask for it, give an address of that host as url, with any action.";
      },
    });
  }
}
