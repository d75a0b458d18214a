import { ChevronDown } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { answerApproval } from "@/lib/client/actions";
import { useApp } from "@/lib/client/app-store";
import type { ApprovalRequest, RuleScope } from "@/lib/protocol/events";
import type { Answer } from "@/lib/protocol/requests";
import { Button } from "../ui/button";
import { Input } from "../ui/fields";
import { keepFocus } from "../ui/focus";
import { Menu, MenuItem } from "../ui/menu";
import { ErrorText } from "../ui/states";
import { useAction } from "../ui/use-action";
import { ApprovalSubject, NotSandboxed } from "./approval-subject";
import { toolLabel } from "./labels";
import { CODE, Revealed } from "./revealed";

/** How long a new request ignores shortcuts, and clicks if it follows an answer: it may appear under the pointer. */
const ARMED_AFTER_MS = 600;
/** A folder that a person chose is worth naming; one that Weft made is not. */
const MADE_BY_WEFT = /\/workspaces\/[\da-f-]{36}$/;
let lastAnswerAt = Number.NEGATIVE_INFINITY;

interface ApprovalPanelProps {
  sessionId: string;
  request: ApprovalRequest;
  /** Says who asks, where the panel isn't in its call's own card. */
  heading?: string;
  shortcuts?: boolean;
}

export function ApprovalPanel({
  sessionId,
  request,
  heading,
  shortcuts = false,
}: ApprovalPanelProps): ReactNode {
  const { tool_call, preview, rule } = request;
  const serverIsSandboxed = useApp((app) => app.setup?.sandboxed ?? true);
  const [reason, setReason] = useState("");
  const workspace = useApp((app) => app.sessions?.find(({ id }) => id === sessionId)?.workspace);
  const { run, busy: answering, error } = useAction();
  const busy = useJustAnswered() || answering;
  function answer(given: Answer): Promise<void> {
    lastAnswerAt = performance.now();
    keepFocus();
    return run(() => answerApproval(sessionId, tool_call.payload.tool_call_id, given));
  }
  const allow = (remember?: Answer["remember"]): Promise<void> => answer({ decision: "allow", remember });
  const deny = (): Promise<void> => answer({ decision: "deny", reason: reason.trim() || undefined });
  useShortcuts(shortcuts, { y: allow, x: deny });

  return (
    <fieldset
      aria-label={`Approval: ${toolLabel(tool_call.payload.name)}`}
      className="min-w-0 space-y-2.5 p-3"
    >
      {heading && <p className="font-medium text-sm">{heading}</p>}
      <ApprovalSubject request={request} />
      {preview && workspace && !MADE_BY_WEFT.test(workspace) && (
        <p title={workspace} className="truncate text-muted text-xs">
          In {workspace}
        </p>
      )}
      {!(preview?.type === "command" ? preview.sandboxed : serverIsSandboxed) && <NotSandboxed />}
      <div className="flex flex-wrap items-center gap-2">
        <Button
          variant="primary"
          disabled={busy}
          onClick={() => allow()}
          {...(shortcuts && shortcutProps("Y"))}
        >
          Approve
        </Button>
        <Button disabled={busy} onClick={deny} {...(shortcuts && shortcutProps("X"))}>
          Deny
        </Button>
        <Input
          aria-label="Reason for a denial"
          placeholder="Reason"
          maxLength={10_000}
          value={reason}
          onChange={(event) => setReason(event.target.value)}
          onKeyDown={(event) => event.key === "Enter" && reason.trim() && deny()}
          className="h-8! w-auto! flex-1 basis-32 touch:h-11!"
        />
      </div>
      {rule && (
        <div className="flex flex-wrap items-center gap-x-1 text-muted text-sm">
          <Menu
            trigger={
              <Button variant="quiet" disabled={busy} className="-ml-2 px-2!">
                Always allow <ChevronDown size={14} />
              </Button>
            }
          >
            <MenuItem onSelect={() => allow("session")}>In this chat</MenuItem>
            <MenuItem onSelect={() => allow("all")}>In all chats</MenuItem>
          </Menu>
          <RuleText rule={rule} />
        </div>
      )}
      <ErrorText>{error}</ErrorText>
    </fieldset>
  );
}

export function RuleText({ rule: { tool, command_prefix, network } }: { rule: RuleScope }): ReactNode {
  const code = (text: string): ReactNode => (
    <code className={`rounded bg-tint px-1 py-0.5 text-ink ${CODE}`}>
      <Revealed text={text} />
    </code>
  );
  if (command_prefix === null) return <span>every call of {code(tool)}</span>;
  return (
    <span>
      single commands that start with {code(command_prefix)}
      {network && ", with the network"}
    </span>
  );
}

function useJustAnswered(): boolean {
  const [justAnswered, setJustAnswered] = useState(() => performance.now() - lastAnswerAt < ARMED_AFTER_MS);
  useEffect(() => {
    const timer = setTimeout(() => setJustAnswered(false), ARMED_AFTER_MS);
    return () => clearTimeout(timer);
  }, []);
  return justAnswered;
}

function shortcutProps(key: string): { title: string; "aria-keyshortcuts": string } {
  return { title: `Ctrl+Shift+${key}`, "aria-keyshortcuts": `Control+Shift+${key} Meta+Shift+${key}` };
}

/** Ctrl or ⌘ with Shift types no character in any layout, and a held key answers only once. */
function useShortcuts(enabled: boolean, actions: Record<string, () => void>): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const action = actions[event.key?.toLowerCase()];
    const isChord = (event.ctrlKey || event.metaKey) && event.shiftKey && !event.altKey;
    if (!action || !isChord || event.repeat || event.isComposing || document.querySelector("[role=dialog]"))
      return;
    event.preventDefault();
    action();
  });
  useEffect(() => {
    if (!enabled) return undefined;
    const arming = setTimeout(() => window.addEventListener("keydown", onKey), ARMED_AFTER_MS);
    return () => {
      clearTimeout(arming);
      window.removeEventListener("keydown", onKey);
    };
  }, [enabled]);
}
