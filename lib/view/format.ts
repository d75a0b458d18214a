import type { Totals } from "@/lib/protocol/events";
import type { MonthlyUsage } from "@/lib/protocol/people";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export function formatTokens(count: number): string {
  return compact.format(count);
}

export function formatBytes(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  if (bytes < 2 ** 20) return `${Math.round(bytes / 1024)} KB`;
  return bytes < 2 ** 30 ? `${(bytes / 2 ** 20).toFixed(1)} MB` : `${(bytes / 2 ** 30).toFixed(1)} GB`;
}

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  return seconds < 3600
    ? `${Math.floor(seconds / 60)} min ${seconds % 60} s`
    : `${Math.round(seconds / 60)} min`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Such as "a, b and 4 more". */
export function someOf(names: string[], atMost: number, total = names.length): string {
  const named = names.slice(0, atMost);
  return named.join(", ") + (total > named.length ? ` and ${total - named.length} more` : "");
}

function formatCost(cost: number): string {
  return cost > 0 && cost < 0.0001 ? "<$0.0001" : `$${cost.toFixed(cost > 0 && cost < 0.1 ? 4 : 2)}`;
}

/** Tokens, speed and as much of the cost as is known. */
export function formatTotals({ usage, cost, partly_priced, duration_ms, estimated }: Totals): string {
  if (usage.total === 0) return "";
  return [
    `${estimated ? "≈" : ""}${formatTokens(usage.total)} tokens`,
    duration_ms > 0 && `${Math.round((usage.output * 1000) / duration_ms)} tokens/s`,
    cost !== null && formatCost(cost),
    partly_priced?.cost &&
      `${formatCost(partly_priced.cost)}, plus ${plural(partly_priced.unpriced_requests, "request")} with no known price`,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** What someone's tasks have cost in a month, against their budget. */
export function formatSpending({ cost, tokens }: MonthlyUsage, budget: number | null): string {
  const limit = budget === null ? "" : ` of ${formatCost(budget)}`;
  return `${formatCost(cost)}${limit} · ${formatTokens(tokens)} tokens`;
}

export function formatDate(iso: string): string {
  return new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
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
