import { type ReactNode, useEffect, useState } from "react";
import { headOf } from "@/lib/common/text";
import { textOf } from "@/lib/view/selectors";
import type { ChatView } from "@/lib/view/types";
import { toolLabel } from "../tools/labels";
import { useChat } from "./chat-context";

/** Tells screen readers of whole replies and of approvals, not of every delta. */
export function Announcer(): ReactNode {
  const { store } = useChat();
  const [news, setNews] = useState<{ key: string; text: string }>();
  useEffect(
    () =>
      store.subscribe((now, before) => {
        const latest = before.status === "live" && newsOf(before.view, now.view);
        if (latest) setNews(latest);
      }),
    [store],
  );
  // As a label, the reply isn't in the page's text twice, where find-in-page and copying would meet it.
  return (
    <div aria-live="polite" data-announcer className="sr-only">
      {news && <span key={news.key} role="img" aria-label={news.text} />}
    </div>
  );
}

function newsOf(before: ChatView, now: ChatView): { key: string; text: string } | undefined {
  const asked = now.approvals.find((request) => !before.approvals.includes(request))?.tool_call;
  if (asked) return { key: asked.id, text: `Approval needed: ${toolLabel(asked.payload.name)}` };
  const last = now.blocks.at(-1);
  if (now.state !== "idle" || !last || (before.state === "idle" && last.id === before.blocks.at(-1)?.id))
    return undefined;
  if (last.type === "turn") return { key: last.id, text: `Reply: ${headOf(textOf(last), 3000)}` };
  if (last.type === "abort") return { key: last.id, text: last.abort.reason };
  return last.type === "pause" ? { key: last.id, text: last.text } : undefined;
}
