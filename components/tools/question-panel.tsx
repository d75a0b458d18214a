import type { ReactNode } from "react";
import { answerApproval } from "@/lib/client/actions";
import type { ApprovalRequest } from "@/lib/protocol/events";
import { argumentsToRun } from "@/lib/protocol/messages";
import type { Answer } from "@/lib/protocol/requests";
import { argumentsOf } from "@/lib/view/text";
import { Markdown } from "../markdown/markdown";
import { Button } from "../ui/button";
import { Input } from "../ui/fields";
import { ErrorText } from "../ui/states";
import { useKeptText } from "../ui/use-kept-text";
import { onEnter } from "./on-enter";
import { useAnswering } from "./use-answering";

interface QuestionPanelProps {
  sessionId: string;
  request: ApprovalRequest;
  heading?: string;
}

/** The approval of an `ask_user`: its options as buttons, and a box for any other answer. */
export function QuestionPanel({ sessionId, request: { tool_call }, heading }: QuestionPanelProps): ReactNode {
  const { question, options } = argumentsOf(argumentsToRun(tool_call.payload));
  const [typed = "", setTyped] = useKeptText(`answer:${tool_call.id}`);
  const { arming, held, error, answerWith } = useAnswering();
  function send(given: Answer, by?: "key"): void {
    // What was typed goes along with an option or a skip too.
    const reason = given.answer === typed ? undefined : typed.trim() || undefined;
    answerWith(
      () =>
        answerApproval(sessionId, tool_call.payload.tool_call_id, { ...given, reason }).then(() =>
          setTyped(undefined),
        ),
      by,
    );
  }
  const own: Answer = { decision: "allow", answer: typed };

  return (
    <fieldset aria-label="Question" tabIndex={-1} className="min-w-0 space-y-2.5 p-3 outline-none">
      {heading && <p className="font-medium text-sm">{heading}</p>}
      <div ref={arming.subject} className="wrap-anywhere">
        <Markdown text={String(question)} />
      </div>
      <div ref={arming.buttons} data-answers className="space-y-2.5">
        <div className="flex flex-wrap gap-2 empty:hidden">
          {[...new Set(Array.isArray(options) ? options.map(String) : [])].map((answer) => (
            <Button
              key={answer}
              {...held}
              className={`h-auto! min-h-8 max-w-full whitespace-normal! py-1 text-left wrap-anywhere touch:min-h-11 ${held.className}`}
              onClick={() => send({ decision: "allow", answer })}
            >
              {answer}
            </Button>
          ))}
        </div>
        <div className="flex flex-wrap items-center gap-2">
          <Input
            aria-label="Your answer"
            placeholder="Your answer"
            maxLength={10_000}
            value={typed}
            onChange={(event) => setTyped(event.target.value)}
            onKeyDown={onEnter(() => typed.trim() && send(own, "key"))}
            className="h-8! w-auto! flex-1 basis-28 touch:h-11!"
          />
          <Button variant="primary" {...held} disabled={!typed.trim()} onClick={() => send(own)}>
            Answer
          </Button>
          <Button variant="quiet" {...held} onClick={() => send({ decision: "deny" })}>
            Skip
          </Button>
        </div>
      </div>
      <ErrorText>{error}</ErrorText>
    </fieldset>
  );
}
