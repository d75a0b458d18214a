import type { Totals } from "@/lib/protocol/events";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export function formatTokens(count: number): string {
  return compact.format(count);
}

export function formatBytes(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 2 ** 20 ? `${Math.round(bytes / 1024)} KB` : `${(bytes / 2 ** 20).toFixed(1)} MB`;
}

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  return ms < 120_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms / 60_000)} min`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Tokens, speed and, where every price is known, cost. */
export function formatTotals({ usage, cost, duration_ms, estimated }: Totals): string {
  if (usage.total === 0) return "";
  return [
    `${estimated ? "≈" : ""}${formatTokens(usage.total)} tokens`,
    duration_ms > 0 && `${Math.round((usage.output * 1000) / duration_ms)} tokens/s`,
    cost !== null &&
      (cost > 0 && cost < 0.0001 ? "<$0.0001" : `$${cost.toFixed(cost > 0 && cost < 0.1 ? 4 : 2)}`),
  ]
    .filter(Boolean)
    .join(" · ");
}

/** The heading that a chat stands under in the list. */
export function dateGroup(iso: string, now: Date): string {
  const date = new Date(iso);
  const days = Math.round(
    (new Date(now).setHours(0, 0, 0, 0) - new Date(date).setHours(0, 0, 0, 0)) / 86_400_000,
  );
  if (days <= 0) return "Today";
  if (days === 1) return "Yesterday";
  if (days <= 7) return "Previous 7 days";
  return days <= 30 ? "Previous 30 days" : date.toLocaleDateString("en", { month: "long", year: "numeric" });
}
