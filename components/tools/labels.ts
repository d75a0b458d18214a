import { type LucideIcon, Plug } from "lucide-react";
import { ellipsize, headOf, tailOf } from "@/lib/common/text";
import { NO_OUTPUT } from "@/lib/protocol/choices";
import { plural } from "@/lib/view/format";
import { type CallState, callState } from "@/lib/view/selectors";
import { argumentsOf, terminalText } from "@/lib/view/text";
import type { Block, CallPart } from "@/lib/view/types";
import { CARDS } from "./cards";

const SHORT_RESULT_CHARS = 80;

export function toolLabel(name: string): string {
  return CARDS.get(name)?.label ?? (name.replace(/^mcp__(.+?)__/, "$1: ") || "Unnamed tool");
}

export function isMcpTool(name: string): boolean {
  return name.startsWith("mcp__");
}

export function toolIcon(name: string): LucideIcon {
  return CARDS.get(name)?.icon ?? Plug;
}

export function verbOf(name: string, state: CallState): string {
  return CARDS.get(name)?.verbs[state === "done" ? 2 : state === "running" ? 1 : 0] ?? toolLabel(name);
}

/** What a call acts on, in one line. */
export function subjectOf(name: string, input: Record<string, unknown>): string {
  return headOf(CARDS.get(name)?.subject(input) ?? JSON.stringify(input), 300).replace(/\s+/g, " ");
}

/** The lines with something in them, from the end of an output. */
export function lastLines(output: string): string[] {
  return terminalText(tailOf(output, 2000))
    .split("\n")
    .filter((line) => line.trim() && !/^`{3,}\w*$/.test(line));
}

/** What came of a call that is done, in a few words. */
export function resultOf({ name, output, images }: CallPart): string {
  const content = output?.content ?? "";
  if (content === NO_OUTPUT || images) return "";
  const unit = CARDS.get(name)?.outputLine;
  // A note in brackets is no line of the output.
  const counted = unit ? content.replace(/(^|\n)\[.*\]$|\n$/, "") : "";
  if (unit && counted) return plural(counted.split("\n").length, unit);
  const lines = lastLines(content);
  const whole = lines.join(" ");
  const result =
    whole.length <= SHORT_RESULT_CHARS ? whole : (lines.findLast((line) => /[\p{L}\d]/u.test(line)) ?? "");
  return ellipsize(
    result
      .replace(/^\[(.*)\]$/, "$1")
      .replace(/\s+/g, " ")
      .trim(),
    200,
  );
}

/** Such as "Read 6 files, ran 2 commands". */
export function summaryOfRun(calls: CallPart[]): string {
  const kindOf = ({ name }: CallPart): string => (CARDS.has(name) ? name : "");
  const phrases = [...new Set(calls.map(kindOf))].map((kind) => {
    const own = calls.filter((call) => kindOf(call) === kind);
    const words = CARDS.get(kind);
    if (words?.summary) return words.summary;
    if (!words) return `used ${plural(own.length, "tool")}`;
    const count =
      words.noun === "file"
        ? new Set(own.map(({ content }) => argumentsOf(content).file_path)).size
        : own.length;
    return `${words.verbs[2].toLowerCase()} ${plural(count, words.noun)}`.replace(" 1 time", " once");
  });
  return phrases.join(", ").replace(/^./, (first) => first.toUpperCase());
}

/** What a subagent is doing at this moment. */
export function activityOf(blocks: Block[]): string {
  const last = blocks.at(-1);
  if (last?.type === "compaction") return "Compacting its context";
  const parts = last?.type === "turn" ? last.parts : [];
  const part = parts.findLast((one) => one.type === "call" && !one.ending) ?? parts.at(-1);
  if (!part) return "Waiting for the model";
  if (part.type !== "call")
    return part.type === "thinking" ? "Thinking" : (lastLines(part.content).at(-1) ?? "Writing");
  if (part.child && !part.ending) return `Its subagent: ${activityOf(part.child.blocks)}`;
  return `${verbOf(part.name, callState(part, false))} ${subjectOf(part.name, argumentsOf(part.content))}`;
}
