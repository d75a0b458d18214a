import { type LucideIcon, Plug } from "lucide-react";
import { ellipsize, headOf } from "@/lib/common/text";
import { NO_OUTPUT } from "@/lib/protocol/choices";
import { plural, someOf } from "@/lib/view/format";
import { lastLines, verdictIn } from "@/lib/view/outputs";
import type { CallState } from "@/lib/view/selectors";
import { argumentsOf } from "@/lib/view/text";
import type { CallPart } from "@/lib/view/types";
import { CARDS } from "./cards";

const SHORT_RESULT_CHARS = 80;
const NAMED_FILES = 4;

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
  const card = CARDS.get(name);
  const subject = headOf(card?.subject(input) ?? JSON.stringify(input), 300);
  return (card?.isInWords ? withoutMarkup(subject) : subject).replace(/\s+/g, " ");
}

export function withoutMarkup(markdown: string): string {
  return markdown.replace(/\*\*|`|^#+ /gm, "");
}

/** What came of a call that is done, in a few words. */
export function resultOf({ name, output, images, plan }: CallPart): string {
  if (plan) return "Accepted";
  const content = output?.content ?? "";
  if (content === NO_OUTPUT || images) return "";
  if (name === "browser") return /^Page: (.*)/.exec(content)?.[1] ?? "";
  const unit = CARDS.get(name)?.outputLine;
  // A note in brackets is no line of the output.
  const counted = unit ? content.replace(/(^|\n)\[.*\]$|\n$/, "") : "";
  if (unit && counted) return plural(counted.split("\n").length, unit);
  const lines = lastLines(content);
  const whole = lines.join(" ");
  const result =
    whole.length <= SHORT_RESULT_CHARS
      ? whole
      : (verdictIn(lines)?.line ?? lines.findLast((line) => /[\p{L}\d]/u.test(line)) ?? "");
  return ellipsize(
    result
      .replace(/^\[(.*)\]$/, "$1")
      .replace(/\s+/g, " ")
      .trim(),
    200,
  );
}

/** Such as "Read a.ts, b.ts and 4 more, ran 2 commands". */
export function summaryOfRun(calls: CallPart[]): string {
  const kindOf = ({ name }: CallPart): string => (CARDS.has(name) ? name : "");
  const phrases = [...new Set(calls.map(kindOf))].map((kind) => {
    const own = calls.filter((call) => kindOf(call) === kind);
    const words = CARDS.get(kind);
    if (!words) return `used ${plural(own.length, "tool")}`;
    const paths = new Set(own.map(({ content }) => String(argumentsOf(content).file_path)));
    const names = [...paths].map((path) => path.replace(/.*\//, ""));
    const what = words.noun === "file" ? someOf(names, NAMED_FILES) : plural(own.length, words.noun);
    return `${words.verbs[2].toLowerCase()} ${what.replace(/^1 time$/, "once")}`;
  });
  return phrases.join(", ").replace(/^./, (first) => first.toUpperCase());
}
