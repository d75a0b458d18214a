import { onAbort } from "@/lib/common/abort";
import { type Deferred, deferred } from "@/lib/common/deferred";
import type { Preview } from "@/lib/protocol/events";
import type { OmniMessage, ToolCall, Verdict } from "@/lib/protocol/messages";
import type { OwnedLog } from "@/lib/store/log/owned-log";
import type { Situation } from "@/lib/store/situation";
import { BUILT_IN_TOOLS } from "@/lib/tools/built-in";
import { decideAutomatically, offeredRules } from "@/lib/tools/pipeline/policy";

export interface DeskParts {
  log: OwnedLog;
  situation(): Situation;
  preview(call: ToolCall, signal: AbortSignal): Promise<Preview | undefined>;
  /** Enters the race for the first answer, and says whether it won. */
  post(toolCallId: string, verdict: Verdict): Promise<boolean>;
}

/** The Human's side of approvals for one running root: applies the policy, asks, and waits. */
export class ApprovalDesk {
  private readonly waiting = new Map<string, { call: ToolCall; resolve(verdict: Verdict): void }>();
  private readonly shown = new Map<string, Preview | undefined>();
  /** Allowed file calls that have no output yet. A diff made before they end would be stale at once. */
  private readonly unfinished = new Map<string, Deferred<void>>();

  constructor(private readonly parts: DeskParts) {}

  /** An answer that was stored before a restart counts first. */
  policy(call: ToolCall): Verdict | undefined {
    const verdict = this.answerTo(call) ?? this.automatic(call);
    return verdict && this.noted(call, verdict);
  }

  async approve(message: OmniMessage<ToolCall>, signal: AbortSignal): Promise<Verdict> {
    const call = message.payload;
    const id = call.tool_call_id;
    const { log } = this.parts;
    const asked = log.pendingApproval(id);
    await Promise.all([...this.unfinished.values()].map(({ promise }) => promise));
    // A diff stays as it was shown, since that is what the write is checked against.
    if (!asked || asked.preview?.type === "command") {
      const preview = await this.parts.preview(call, signal);
      signal.throwIfAborted();
      const rules = offeredRules(call, this.parts.situation().rules);
      const rule = rules.length === 1 ? rules[0] : undefined;
      const isOutdated = JSON.stringify(preview) !== JSON.stringify(asked?.preview) && !this.answerTo(call);
      if (!asked || isOutdated)
        await log.append([
          { kind: "event", event: { type: "approval_request", tool_call: message, preview, rule, rules } },
        ]);
    }
    const verdict = new Promise<Verdict>((resolve) => this.waiting.set(id, { call, resolve }));
    onAbort(signal, () => this.waiting.delete(id));
    await this.review();
    return this.noted(call, await verdict);
  }

  /** Settles the pending approvals that an answer, a new mode or a new rule now decides. */
  async review(): Promise<void> {
    for (const [id, { call, resolve }] of this.waiting) {
      const answer = this.answerTo(call);
      const verdict = answer ?? this.automatic(call);
      if (!verdict || (!answer && !(await this.parts.post(id, verdict)))) continue;
      this.waiting.delete(id);
      resolve(verdict);
    }
  }

  shownFor(call: ToolCall): Preview | undefined {
    return this.shown.get(call.tool_call_id);
  }

  finished(toolCallId: string): void {
    this.unfinished.get(toolCallId)?.resolve();
    this.unfinished.delete(toolCallId);
    this.shown.delete(toolCallId);
  }

  private answerTo(call: ToolCall): Verdict | undefined {
    return this.parts.situation().mail.find(({ key }) => key === call.tool_call_id)?.verdict ?? undefined;
  }

  private automatic(call: ToolCall): Verdict | undefined {
    const { session, rules } = this.parts.situation();
    return decideAutomatically(call, session.approval_mode, rules);
  }

  private noted({ tool_call_id, name }: ToolCall, verdict: Verdict): Verdict {
    if (verdict.decision === "deny") return verdict;
    this.shown.set(tool_call_id, this.parts.log.pendingApproval(tool_call_id)?.preview);
    const traits = BUILT_IN_TOOLS.get(name)?.traits;
    if (traits?.includes("files") && !traits.includes("read_only"))
      this.unfinished.set(tool_call_id, deferred());
    return verdict;
  }
}
