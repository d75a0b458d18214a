import { Undo2 } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { attempt, isOwnPrompt, takeBack } from "@/lib/client/actions";
import { headOf } from "@/lib/common/text";
import type { WaitingPrompt } from "@/lib/protocol/resources";
import { IconButton } from "../ui/button";
import { useChat, useChatState } from "./chat-context";
import { useOthersName } from "./use-access";

const LABELS: Record<WaitingPrompt["status"], string> = {
  steer: "Next turn",
  queue: "Queued",
  returned: "Not delivered",
};

export function WaitingPrompts({ prompts }: { prompts: WaitingPrompt[] }): ReactNode {
  useReturnAfterFailure(prompts);
  return (
    <ul
      aria-label="Waiting prompts"
      className="mb-2 max-h-36 divide-y overflow-y-auto rounded-xl border bg-panel text-sm"
    >
      {prompts.map((prompt) => (
        <Waiting key={prompt.id} prompt={prompt} />
      ))}
    </ul>
  );
}

function Waiting({ prompt }: { prompt: WaitingPrompt }): ReactNode {
  const { id } = useChat();
  const sender = useOthersName(prompt.input[0]?.user);
  const mayTakeBack = useChatState(({ access }) => access === "own" || (access === "work" && !sender));
  return (
    <li className="flex min-h-9 items-center gap-3 py-0.5 pr-1 pl-3.5">
      <span className="shrink-0 text-muted text-xs">{LABELS[prompt.status]}</span>
      {sender && <bdi className="max-w-24 shrink-0 truncate font-medium text-xs">{sender}</bdi>}
      <span dir="auto" className="flex-1 truncate">
        {prompt.input.map((part) => (part.type === "text" ? headOf(part.text, 300) : part.name)).join(" · ")}
      </span>
      {mayTakeBack && (
        <IconButton icon={Undo2} label="Take back" onClick={() => attempt(takeBack(id, [prompt]))} />
      )}
    </li>
  );
}

/** What a failed task handed back goes into the composer of the tab that the person is in. */
function useReturnAfterFailure(prompts: WaitingPrompt[]): void {
  const { id } = useChat();
  const hasFailed = useChatState(({ session }) => session?.outcome === "failed");
  const tried = useRef(new Set<string>());
  useEffect(() => {
    function take(): void {
      const returned = prompts.filter(
        (prompt) => prompt.status === "returned" && isOwnPrompt(prompt) && !tried.current.has(prompt.id),
      );
      if (!hasFailed || returned.length === 0 || !document.hasFocus()) return;
      for (const prompt of returned) tried.current.add(prompt.id);
      void attempt(takeBack(id, returned));
    }
    take();
    window.addEventListener("focus", take);
    return () => window.removeEventListener("focus", take);
  }, [id, prompts, hasFailed]);
}
