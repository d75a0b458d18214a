import { type ReactNode, useState } from "react";
import { answerApproval } from "@/lib/client/actions";
import { useApp } from "@/lib/client/app-store";
import type { ApprovalRequest } from "@/lib/protocol/events";
import { LIMITS } from "@/lib/protocol/limits";
import { argumentsToRun } from "@/lib/protocol/messages";
import type { Answer } from "@/lib/protocol/requests";
import { argumentsOf } from "@/lib/view/text";
import { Markdown } from "../markdown/markdown";
import { Button } from "../ui/button";
import { Input, Textarea } from "../ui/fields";
import { ErrorText, Scrollable } from "../ui/states";
import { useKeptText } from "../ui/use-kept-text";
import { onEnter } from "./on-enter";
import { useAnswering } from "./use-answering";

/** The approval of a `propose_plan`: the plan, to edit, answer or accept. */
export function PlanPanel({
  sessionId,
  request: { tool_call },
}: {
  sessionId: string;
  request: ApprovalRequest;
}): ReactNode {
  const proposed = String(argumentsOf(argumentsToRun(tool_call.payload)).plan);
  const [plan = proposed, setPlan] = useKeptText(`plan:${tool_call.id}`);
  const [reply = "", setReply] = useKeptText(`reason:${tool_call.id}`);
  const [isEditing, setEditing] = useState(false);
  const isOwner = useApp(
    (app) => (app.sessions?.find(({ id }) => id === sessionId)?.access ?? "own") === "own",
  );
  const { arming, held, error, answerWith } = useAnswering();
  const isEdited = plan !== proposed;
  function send(given: Answer, by?: "key"): void {
    answerWith(async () => {
      await answerApproval(sessionId, tool_call.payload.tool_call_id, given);
      for (const forget of [setPlan, setReply]) forget(undefined);
    }, by);
  }
  const accept = (mode: Answer["mode"]): void =>
    send({ decision: "allow", mode, answer: isEdited ? plan : undefined, reason: reply.trim() || undefined });
  // An edit goes along with a reply too, so that none is lost.
  const sendBack = (by?: "key"): void =>
    send(
      {
        decision: "deny",
        reason:
          [reply.trim(), isEdited && `I edited the plan:\n\n${plan}`].filter(Boolean).join("\n\n") ||
          undefined,
      },
      by,
    );

  return (
    <fieldset aria-label="Plan" tabIndex={-1} className="min-w-0 space-y-2.5 p-3 outline-none">
      <div ref={arming.subject}>
        {isEditing ? (
          <Textarea
            aria-label="The plan"
            autoFocus
            rows={12}
            maxLength={LIMITS.planChars}
            value={plan}
            onChange={({ target }) => setPlan(target.value)}
            className="max-h-[45dvh] font-mono"
          />
        ) : (
          <Scrollable label="The plan" className="max-h-[45dvh]">
            <Markdown text={plan} />
          </Scrollable>
        )}
      </div>
      <div ref={arming.buttons} data-answers className="space-y-2.5">
        <div className="flex flex-wrap gap-2">
          {isOwner && (
            <Button variant="primary" {...held} disabled={!plan.trim()} onClick={() => accept("auto")}>
              Accept, in Auto
            </Button>
          )}
          <Button {...held} disabled={!plan.trim()} onClick={() => accept("ask-writes")}>
            Accept, and ask before changes
          </Button>
          <Button variant="quiet" data-repeatable onClick={() => setEditing(!isEditing)}>
            {isEditing ? "Show it" : "Edit the plan"}
          </Button>
        </div>
        <div className="flex items-center gap-2">
          <Input
            aria-label="What should change"
            placeholder="What should change"
            maxLength={5000}
            value={reply}
            onChange={({ target }) => setReply(target.value)}
            onKeyDown={onEnter(() => reply.trim() && sendBack("key"))}
            className="h-8! flex-1 touch:h-11!"
          />
          <Button {...held} onClick={() => sendBack()}>
            Keep planning
          </Button>
        </div>
      </div>
      <ErrorText>{error}</ErrorText>
    </fieldset>
  );
}
