import { unlessAborted } from "@/lib/common/abort";
import type { ApprovalRequest, Preview, RuleScope } from "@/lib/protocol/events";
import type { OmniMessage, ToolCall, Verdict } from "@/lib/protocol/messages";
import type { ApprovalMode } from "@/lib/protocol/resources";
import { decideAutomatically, offeredRules } from "./policy";

/** What is stored about a chat's approvals. Nothing else knows which calls are pending or answered. */
export interface ApprovalStore {
  permissions(): { mode: ApprovalMode; rules: RuleScope[] };
  pendingRequest(toolCallId: string): ApprovalRequest | undefined;
  answerTo(toolCallId: string): Verdict | undefined;
  /** Resolves when any of the above may have changed. */
  nextChange(): Promise<void>;
  ask(request: ApprovalRequest): Promise<void>;
  /** Stores an answer, unless the call has one. */
  answer(toolCallId: string, verdict: Verdict): Promise<void>;
}

/** The verdict that needs no waiting. An answer that was stored before a restart counts first. */
export function decideAtOnce(call: ToolCall, store: ApprovalStore): Verdict | undefined {
  const { mode, rules } = store.permissions();
  return store.answerTo(call.tool_call_id) ?? decideAutomatically(call, mode, rules);
}

/** Asks a person, unless the same question is pending from before a restart. */
export async function ask(
  message: OmniMessage<ToolCall>,
  store: ApprovalStore,
  makePreview: () => Promise<Preview | undefined>,
): Promise<void> {
  const call = message.payload;
  const pending = store.pendingRequest(call.tool_call_id);
  // A diff stays as it was shown, since that is what the write is checked against. The sandbox may have come or gone.
  if (pending && pending.preview?.type !== "command") return;
  const preview = await makePreview();
  const isCurrent = JSON.stringify(preview) === JSON.stringify(pending?.preview);
  if (pending && (isCurrent || store.answerTo(call.tool_call_id))) return;
  const rules = offeredRules(call, store.permissions().rules);
  await store.ask({
    type: "approval_request",
    tool_call: message,
    preview,
    rule: rules.length === 1 ? rules[0] : undefined,
    rules,
  });
}

/** A new mode or rule can settle a pending call too. It answers as a person would, so that the first answer wins. */
export async function awaitAnswer(
  call: ToolCall,
  store: ApprovalStore,
  signal: AbortSignal,
): Promise<Verdict> {
  while (true) {
    signal.throwIfAborted();
    const answer = store.answerTo(call.tool_call_id);
    if (answer) return answer;
    const automatic = decideAtOnce(call, store);
    await unlessAborted(automatic ? store.answer(call.tool_call_id, automatic) : store.nextChange(), signal);
  }
}
