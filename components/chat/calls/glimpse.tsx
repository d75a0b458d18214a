import type { ReactNode } from "react";
import { formatCount, headOf } from "@/lib/common/text";
import { LIMITS } from "@/lib/protocol/limits";
import type { CallState } from "@/lib/view/selectors";
import type { CallPart, Streamed } from "@/lib/view/types";
import { activityOf, lastLines } from "../../tools/labels";
import { CODE } from "../../tools/revealed";

const LINES = 3;
const BELOW_LINE = "mr-2 mb-1.5 ml-[15px] border-l pl-3.5";

interface GlimpseProps {
  call: CallPart;
  input: Record<string, unknown>;
  state: CallState;
}

/** What a closed card shows below its line: what is happening now, why it failed, or what a subagent found. */
export function Glimpse({ call: { child, output }, input, state }: GlimpseProps): ReactNode {
  const edge = state === "failed" ? "border-danger/60" : "";
  if (child) {
    const words = output
      ? headOf(output.content, 600).replace(/\*\*|`|^#+ /gm, "")
      : activityOf(child.blocks);
    return (
      <p
        dir="auto"
        className={`${BELOW_LINE} ${edge} text-muted text-sm wrap-anywhere ${output ? "line-clamp-3" : "truncate"}`}
      >
        {words}
      </p>
    );
  }
  if (state === "done") return null;
  const lines = lastLines(
    state === "writing" ? String(input.content ?? input.new_string ?? "") : (output?.content ?? ""),
  );
  if (lines.length === 0) return null;
  return (
    <div className={`${BELOW_LINE} ${edge}`}>
      <pre
        className={`flex flex-col justify-end overflow-hidden text-muted ${CODE} ${state === "failed" ? "max-h-[6lh]" : "max-h-[3lh]"}`}
      >
        {lines.slice(state === "failed" ? -LINES - 1 : -LINES).join("\n")}
      </pre>
      <LiveLimit output={output} />
    </div>
  );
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
