import { Undo2 } from "lucide-react";
import type { ReactNode } from "react";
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

export function WaitingPrompts(): ReactNode {
  const { id } = useChat();
  const prompts = useChatState((chat) => chat.waiting_prompts);
  if (!prompts?.length) return null;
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
          <IconButton icon={Undo2} label="Take back" onClick={() => attempt(takeBack(id, prompt))} />
        </li>
      ))}
    </ul>
  );
}
