import { unlessAborted } from "@/lib/common/abort";
import { keepEnds } from "@/lib/common/text";
import { PROPOSE_PLAN } from "@/lib/protocol/choices";
import type { Code } from "@/lib/protocol/codes";
import { LIMITS } from "@/lib/protocol/limits";
import type { OmniMessage, Status, ToolCall, Verdict } from "@/lib/protocol/messages";
import type { Producers } from "./producers";
import type { Session } from "./session";
import { subagentProblem } from "./subagent";

/** A denial by the engine, with the output that goes with it. */
export interface Refusal {
  code: Code;
  status: Status;
  reason: string;
}

type CallMessage = OmniMessage<ToolCall>;

/** Decides a turn's calls one at a time, in call order, and starts those that are allowed. */
export class ApprovalGate {
  private readonly undecided: CallMessage[] = [];
  private asking: AbortController | undefined;
  private closedWith: Refusal | undefined;

  constructor(
    private readonly session: Session,
    private readonly producers: Producers,
    private readonly start: (call: ToolCall) => Promise<void>,
  ) {}

  admit(call: CallMessage): void {
    this.undecided.push(call);
    this.advance();
  }

  /** Refuses every call that is undecided now or admitted later. */
  close(refusal: Refusal): void {
    this.closedWith ??= refusal;
    this.asking?.abort();
    this.asking = undefined;
    this.advance();
  }

  private advance(): void {
    while (!this.asking) {
      const first = this.undecided[0];
      if (!first) return;
      const call = first.payload;
      const refusal = this.closedWith ?? this.findRefusal(call);
      if (refusal) {
        this.deny(call, { decision: "deny", by: "engine", reason: refusal.reason }, refusal);
        continue;
      }
      const verdict = this.session.tree.options.policy?.(call);
      if (verdict) this.decide(call, verdict);
      else this.ask(first);
    }
  }

  private findRefusal(call: ToolCall): Refusal | undefined {
    const { session } = this;
    const problem = subagentProblem(call, session) ?? session.tree.ports.environment.findProblem(call);
    if (!problem) return undefined;
    return {
      status: "failed",
      code: problem.code,
      reason: keepEnds(problem.message, LIMITS.toolOutputChars / 10),
    };
  }

  private ask(call: CallMessage): void {
    const { origin, tree } = this.session;
    this.asking = new AbortController();
    const { signal } = this.asking;
    this.producers.spawn(async () => {
      // Nobody is asked about a call that is not yet committed.
      await this.session.stored();
      if (signal.aborted) return;
      const shown = origin.length > 0 ? { ...call, origin } : call;
      const verdict = await unlessAborted(tree.options.approve(shown, signal), signal);
      if (!verdict || signal.aborted) return;
      this.asking = undefined;
      this.decide(call.payload, verdict);
      this.advance();
    });
  }

  private decide(call: ToolCall, verdict: Verdict): void {
    if (verdict.decision === "deny") {
      const advice =
        call.name === PROPOSE_PLAN && verdict.by === "user" && "[Revise the plan, and propose it again.]";
      const reason = ["Tool call denied by user.", verdict.reason, advice].filter(Boolean).join(" ");
      this.deny(call, verdict, {
        status: "aborted",
        code: verdict.by === "user" ? "denied_by_user" : "denied_by_mode",
        reason,
      });
      return;
    }
    this.undecided.shift();
    const { tool_call_id } = call;
    this.session.say({ type: "approval_decision", tool_call_id, ...verdict });
    this.producers.spawn(() => this.session.stored().then(() => this.start(call)));
  }

  private deny({ tool_call_id }: ToolCall, verdict: Verdict, { status, code, reason }: Refusal): void {
    this.undecided.shift();
    this.session.say(
      { type: "approval_decision", tool_call_id, ...verdict, code },
      { type: "tool_call_output", tool_call_id, output: reason, code, stop_reason: status },
    );
  }
}
