import { ChevronRight } from "lucide-react";
import { type ReactNode, useId, useMemo, useState } from "react";
import { tailOf } from "@/lib/common/text";
import type { ApprovalRequest } from "@/lib/protocol/events";
import { plural } from "@/lib/view/format";
import { type CallState, callState, callsOf } from "@/lib/view/selectors";
import { argumentsOf, terminalText } from "@/lib/view/text";
import type { CallPart } from "@/lib/view/types";
import { ApprovalPanel } from "../tools/approval-panel";
import { CallArguments } from "../tools/call-arguments";
import { borderOf, StateLabel } from "../tools/call-state";
import { subjectOf, toolIcon, toolLabel } from "../tools/labels";
import { CODE, Revealed } from "../tools/revealed";
import { Scrollable } from "../ui/states";
import { CallChanges } from "./changes/call-changes";
import { useChat, useChatState } from "./chat-context";
import type { BlockList } from "./row-props";

const TAIL_LINES = 3;

export function ToolCard({ call, Blocks }: { call: CallPart; Blocks: BlockList }): ReactNode {
  const [open, setOpen] = useState(false);
  const approvals = useChatState((chat) => chat.view.approvals);
  const input = useMemo(() => argumentsOf(call.content), [call.content]);
  const { child, tool_call_id } = call;
  const own = approvals.filter(({ tool_call }) => tool_call.payload.tool_call_id === tool_call_id);
  const below = approvals.filter(({ tool_call }) => child && tool_call.origin?.includes(child.session_id));
  const state = below.length > 0 ? "waiting" : callState(call, own.length > 0);
  // Each approval has one panel: in its call's card, or in the outermost closed card around that.
  const asked = child ? (open ? [] : below) : own;

  const header = (
    <Header call={call} input={input} state={state} open={open} onToggle={() => setOpen(!open)} />
  );
  return (
    <div
      data-tool-call-id={tool_call_id}
      data-state={state}
      className={`rounded-xl border bg-panel text-ink ${borderOf(state)}`}
    >
      {child ? (
        <div data-session-id={child.session_id}>
          {header}
          {open && (
            <div className="rounded-b-xl border-t bg-page px-3 pt-3 pb-3 text-[14px] sm:px-4">
              <p dir="auto" className="whitespace-pre-wrap text-muted text-sm wrap-anywhere">
                Task: {String(input.prompt)}
              </p>
              <Blocks blocks={child.blocks} live={!call.output} />
            </div>
          )}
          {!open && asked.length === 0 && <Tail text={call.output?.content ?? ""} />}
        </div>
      ) : (
        <>
          {header}
          {open && <Details call={call} input={input} />}
          {!open && !call.changed?.diff && (
            <Tail
              text={
                state === "writing"
                  ? String(input.content ?? input.new_string ?? "")
                  : (call.output?.content ?? "")
              }
            />
          )}
          {call.changed && <CallChanges of={call.changed} />}
        </>
      )}
      {asked.map((request) => (
        <Asked
          key={request.tool_call.id}
          request={request}
          isOwn={!child}
          isFirst={request === approvals[0]}
        />
      ))}
    </div>
  );
}

interface HeaderProps {
  call: CallPart;
  input: Record<string, unknown>;
  state: CallState;
  open: boolean;
  onToggle(): void;
}

function Header({ call, input, state, open, onToggle }: HeaderProps): ReactNode {
  const subjectId = useId();
  const Icon = toolIcon(call.name);
  const calls = call.child ? callsOf(call.child.blocks).length : 0;
  return (
    <div className="relative flex items-center gap-2 pr-3">
      <button
        type="button"
        aria-expanded={open}
        aria-describedby={subjectId}
        onClick={onToggle}
        className="flex h-10 max-w-[60%] shrink-0 items-center gap-2 rounded-xl pl-2.5 text-left text-sm after:absolute after:inset-0 touch:h-11"
      >
        <ChevronRight size={14} className={`shrink-0 text-muted ${open ? "rotate-90" : ""}`} />
        <Icon size={15} className="shrink-0 text-muted" />
        <span className={`truncate font-medium ${call.name.startsWith("mcp__") ? "" : "max-sm:sr-only"}`}>
          {toolLabel(call.name)}
        </span>
      </button>
      <span
        id={subjectId}
        className={`flex-1 truncate text-muted ${call.name === "run_subagent" ? "text-sm" : "font-mono text-[12.5px]"}`}
      >
        <Revealed text={subjectOf(call.name, input)} />
      </span>
      {calls > 0 && (
        <span className="shrink-0 text-muted text-xs max-sm:hidden">{plural(calls, "call")}</span>
      )}
      <StateLabel state={state} />
    </div>
  );
}

/** The last lines of what a closed card is doing or did. */
function Tail({ text }: { text: string }): ReactNode {
  const lines = terminalText(tailOf(text, 2000))
    .split("\n")
    .filter((line) => line.trim() && !/^`{3,}\w*$/.test(line));
  if (lines.length === 0) return null;
  return (
    <pre
      className={`mx-3 mb-2.5 flex max-h-[3lh] flex-col justify-end overflow-hidden pl-5 text-muted ${CODE}`}
    >
      {lines.slice(-TAIL_LINES).join("\n")}
    </pre>
  );
}

function Details({ call, input }: Pick<HeaderProps, "call" | "input">): ReactNode {
  const { output, verdict, status, content } = call;
  const isBroken = status !== "completed" && status !== "streaming";
  return (
    <div className="divide-y border-t">
      <Scrollable label="Arguments" className="max-h-80 p-3">
        <CallArguments input={isBroken ? { "unfinished arguments": content } : input} />
      </Scrollable>
      {output && (
        <Scrollable label="Output" className="flex max-h-96 flex-col-reverse p-3">
          <pre className={CODE}>{terminalText(output.content)}</pre>
        </Scrollable>
      )}
      {verdict && (
        <p className="px-3 py-2 text-muted text-xs">
          {verdict.decision === "allow" ? "Allowed" : "Denied"} by{" "}
          {{ user: "you", mode: "the approval mode", rule: "a rule", engine: "Weft" }[verdict.by]}
        </p>
      )}
    </div>
  );
}

function Asked({
  request,
  isOwn,
  isFirst,
}: {
  request: ApprovalRequest;
  isOwn: boolean;
  isFirst: boolean;
}): ReactNode {
  const { id } = useChat();
  const heading = isOwn ? undefined : `A subagent asks: ${toolLabel(request.tool_call.payload.name)}`;
  return (
    <div className="border-t">
      <ApprovalPanel sessionId={id} request={request} heading={heading} shortcuts={isFirst} />
    </div>
  );
}
