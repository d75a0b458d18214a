import type { ReactNode } from "react";
import { useShallow } from "zustand/react/shallow";
import { formatTokens, formatTotals } from "@/lib/view/format";
import { contextUse } from "@/lib/view/selectors";
import { useChatState } from "./chat-context";

export function UsageLine(): ReactNode {
  const totals = useChatState((chat) => formatTotals(chat.view.totals));
  const use = useChatState(useShallow((chat) => contextUse(chat.view.blocks)));
  const percent = use && Math.min(100, Math.round((use.tokens / use.window) * 100));
  return (
    <div className="flex h-7 items-center justify-between gap-3 px-3 text-muted text-xs">
      <span className="truncate">
        {totals && <span className="max-sm:hidden">This chat: </span>}
        {totals}
      </span>
      {use && percent !== undefined && (
        <span
          className="flex shrink-0 items-center gap-1.5"
          title={`${formatTokens(use.tokens)} of ${formatTokens(use.window)} tokens`}
        >
          <meter aria-label="Context used" className="sr-only" min={0} max={use.window} value={use.tokens} />
          <span className="h-1.5 w-10 overflow-hidden rounded-full bg-line">
            <span
              className={`block h-full min-w-0.5 ${percent >= 80 ? "bg-warn" : "bg-accent"}`}
              style={{ width: `${percent}%` }}
            />
          </span>
          <span>
            {percent}%<span className="max-sm:hidden"> of context</span>
          </span>
        </span>
      )}
    </div>
  );
}
