import { parseObject } from "@/lib/common/json";
import { argumentsToRun, type ToolCall } from "@/lib/protocol/messages";

/** For each distinct call of a task: in how many turns it has failed since the last progress. */
export type Repeats = Map<string, { name: string; failures: number; lastTurn: number }>;

/** Progress is a new call that works, so running the same failing tests after each new edit is no loop. */
export function countOutcome(repeats: Repeats, call: ToolCall, turn: number, worked: boolean): void {
  const key = keyOf(call);
  const known = repeats.get(key);
  if (worked && !known) for (const other of repeats.values()) other.failures = 0;
  const failures = worked ? 0 : (known?.failures ?? 0) + (known?.lastTurn === turn ? 0 : 1);
  repeats.set(key, { name: call.name, failures, lastTurn: turn });
}

function keyOf(call: ToolCall): string {
  const { description: _, ...input } = parseObject(argumentsToRun(call)) ?? {};
  return JSON.stringify([call.name, Object.entries(input).sort(([a], [b]) => (a < b ? -1 : 1))]);
}
