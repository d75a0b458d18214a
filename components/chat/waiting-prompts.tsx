import { Undo2 } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { attempt, takeBack } from "@/lib/client/actions";
import { headOf } from "@/lib/common/text";
import type { WaitingPrompt } from "@/lib/protocol/resources";
import { IconButton } from "../ui/button";
import { useChat, useChatState } from "./chat-context";

const LABELS: Record<WaitingPrompt["status"], string> = {
  steer: "Next turn",
  queue: "Queued",
  returned: "Not delivered",
};

export function WaitingPrompts({ prompts }: { prompts: WaitingPrompt[] }): ReactNode {
  const { id } = useChat();
  useReturnAfterFailure(prompts);
  return (
    <ul
      aria-label="Waiting prompts"
      className="mb-2 max-h-36 divide-y overflow-y-auto rounded-xl border bg-panel text-sm"
    >
      {prompts.map((prompt) => (
        <li key={prompt.id} className="flex items-center gap-3 py-0.5 pr-1 pl-3.5">
          <span className="shrink-0 text-muted text-xs">{LABELS[prompt.status]}</span>
          <span dir="auto" className="flex-1 truncate">
            {prompt.input
              .map((part) => (part.type === "text" ? headOf(part.text, 300) : part.name))
              .join(" · ")}
          </span>
          <IconButton icon={Undo2} label="Take back" onClick={() => attempt(takeBack(id, [prompt]))} />
        </li>
      ))}
    </ul>
  );
}

/** What a failed task handed back goes into the composer of the tab that the person is in. */
function useReturnAfterFailure(prompts: WaitingPrompt[]): void {
  const { id } = useChat();
  const hasFailed = useChatState(({ view }) => {
    const last = view.blocks.at(-1);
    return last?.type === "abort" && last.abort.cause === "failure";
  });
  const tried = useRef(new Set<string>());
  useEffect(() => {
    function take(): void {
      const returned = prompts.filter(
        (prompt) => prompt.status === "returned" && !tried.current.has(prompt.id),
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
