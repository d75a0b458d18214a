import type { ReactNode } from "react";
import { useShallow } from "zustand/react/shallow";
import { formatTokens, formatTotals } from "@/lib/view/format";
import { contextUse } from "@/lib/view/selectors";
import { useChatState } from "./chat-context";

export function UsageLine(): ReactNode {
  const totals = useChatState((chat) => formatTotals(chat.view.totals));
  const use = useChatState(useShallow((chat) => contextUse(chat.view.blocks)));
  const window = useChatState((chat) => chat.model?.context_window);
  return (
    <div className="flex min-h-7 flex-wrap items-center justify-between gap-x-3 px-3 py-1 text-muted text-xs">
      <span>
        {totals && <span className="max-sm:hidden">This chat: </span>}
        {totals}
      </span>
      {use && window && <Gauge {...use} window={window} />}
    </div>
  );
}

function Gauge({
  tokens,
  isEstimate,
  window,
}: {
  tokens: number;
  isEstimate: boolean;
  window: number;
}): ReactNode {
  const percent = Math.round((tokens / window) * 100);
  return (
    <span className="flex items-center gap-1.5">
      <meter aria-label="Context used" className="sr-only" min={0} max={window} value={tokens} />
      <span className="h-1.5 w-10 overflow-hidden rounded-full bg-line max-sm:w-6">
        <span
          className={`block h-full min-w-0.5 ${percent >= 80 ? "bg-warn" : "bg-accent"}`}
          style={{ width: `${Math.min(100, percent)}%` }}
        />
      </span>
      <span>
        {percent}%<span className="max-sm:hidden"> of context</span> · {isEstimate && "≈"}
        {formatTokens(tokens)} of {formatTokens(window)}
      </span>
    </span>
  );
}
