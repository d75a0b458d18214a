import type { ReactNode } from "react";
import { formatCount, headOf } from "@/lib/common/text";
import { LIMITS } from "@/lib/protocol/limits";
import { failingLines } from "@/lib/view/failing-lines";
import { lastLines } from "@/lib/view/outputs";
import { type CallState, callState, textOf } from "@/lib/view/selectors";
import { argumentsOf } from "@/lib/view/text";
import type { Block, CallPart, Streamed } from "@/lib/view/types";
import { CARDS } from "../../tools/cards";
import { subjectOf, verbOf, withoutMarkup } from "../../tools/labels";
import { CODE } from "../../tools/revealed";

const LINES = 3;
const FAILING_LINES = 4;
const BELOW_LINE = "mr-2 mb-1.5 ml-[15px] border-l pl-3.5";

interface GlimpseProps {
  call: CallPart;
  input: Record<string, unknown>;
  state: CallState;
  /** A later run of the tests has replaced this one. */
  isOutdated: boolean;
}

/** What a closed card shows below its line: what is happening now, why it failed, or what a subagent found. */
export function Glimpse({ call, input, state, isOutdated }: GlimpseProps): ReactNode {
  const { child, output } = call;
  const edge = state === "failed" && !isOutdated ? "border-danger/60" : "";
  if (child) {
    const words =
      state === "done"
        ? output?.content
        : call.ending
          ? lastWordsOf(child.blocks, state)
          : activityOf(child.blocks);
    return (
      <p
        dir="auto"
        className={`${BELOW_LINE} ${edge} text-muted text-sm wrap-anywhere empty:hidden ${call.ending ? "line-clamp-3" : "truncate"}`}
      >
        {withoutMarkup(headOf(words ?? "", 600))}
      </p>
    );
  }
  const lines = linesToShow(call, input, state).slice(0, isOutdated ? 1 : undefined);
  if (lines.length === 0) return null;
  return (
    <div className={`${BELOW_LINE} ${edge}`}>
      <pre
        className={`overflow-hidden text-muted ${CODE} ${state === "failed" ? (isOutdated ? "line-clamp-1" : "line-clamp-8") : "flex max-h-[3lh] flex-col justify-end"}`}
      >
        {lines.join("\n")}
      </pre>
      <LiveLimit output={output} />
    </div>
  );
}

function linesToShow(
  { name, output, verdict }: CallPart,
  input: Record<string, unknown>,
  state: CallState,
): string[] {
  const text = output?.content ?? "";
  if (state === "writing") return lastLines(String(input.content ?? input.new_string ?? "")).slice(-LINES);
  if (state === "running" || state === "stopped" || state === "unfinished")
    return lastLines(text).slice(-LINES);
  if (state === "denied" || state === "skipped")
    return verdict?.by === "user" ? lastLines(verdict.reason ?? "") : [firstSentenceOf(text)];
  if (state !== "failed") return [];
  const isWeftsOwn = CARDS.has(name) && name !== "exec_command";
  const lines = isWeftsOwn ? [] : failingLines(text, FAILING_LINES);
  return lines.length > 0 ? lines : [firstSentenceOf(text)];
}

/** Weft's own errors say what went wrong, and then what the model should do. */
function firstSentenceOf(text: string): string {
  return (
    headOf(text, 500)
      .replace(/^\[|\]$/g, "")
      .replace("old_string", "The text to replace")
      .split(/(?<=\.)\s+(?=[A-Z])/)[0] ?? ""
  );
}

/** The output of a subagent that didn't finish is a report for the model. */
function lastWordsOf(blocks: Block[], state: CallState): string | undefined {
  const last = blocks.at(-1);
  if (state === "failed" && last?.type === "abort") return last.abort.reason;
  if (last?.type === "pause") return last.text;
  return blocks
    .flatMap((block) => (block.type === "turn" ? textOf(block) : []))
    .findLast((text) => text.trim());
}

/** What a subagent is doing at this moment. */
function activityOf(blocks: Block[]): string {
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

export function LiveLimit({ output }: { output: Streamed | undefined }): ReactNode {
  // The cut never halves a character, so it may come one early.
  if (output?.status !== "streaming" || output.content.length < LIMITS.liveOutputChars - 1) return null;
  return (
    <p className="pt-1 text-warn text-xs">
      Still running. Live output stops at {formatCount(LIMITS.liveOutputChars)} characters, and the end
      follows when it is done.
    </p>
  );
}
