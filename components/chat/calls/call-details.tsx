import type { ReactNode } from "react";
import type { FileDiff } from "@/lib/protocol/changes";
import { ASK_USER, PROPOSE_PLAN } from "@/lib/protocol/choices";
import { terminalText } from "@/lib/view/text";
import type { CallPart } from "@/lib/view/types";
import { withAppLinks } from "../../markdown/app-links";
import { Markdown } from "../../markdown/markdown";
import { CallArguments } from "../../tools/call-arguments";
import { CODE } from "../../tools/revealed";
import { Scrollable } from "../../ui/states";
import { PlainDiff } from "../changes/plain-diff";
import { TodoList } from "../checklist";
import { Decision } from "./decision";
import { LiveLimit } from "./glimpse";
import { KeptOutputLink } from "./kept-output-link";

/** What a file tool changed, or for an edit that changed nothing, what it was asked to. */
function diffOf(
  { name, changed }: CallPart,
  { old_string, new_string }: Record<string, unknown>,
): FileDiff | undefined {
  if (changed?.diff) return { diff: changed.diff, truncated: changed.diff_truncated ?? false };
  if (name !== "edit_file" || typeof old_string !== "string" || typeof new_string !== "string")
    return undefined;
  const marked = (sign: string, text: string): string[] =>
    text ? text.split("\n").map((line) => sign + line) : [];
  return {
    diff: ["@@ asked for @@", ...marked("-", old_string), ...marked("+", new_string)].join("\n"),
    truncated: false,
  };
}

export function CallDetails({ call, input }: { call: CallPart; input: Record<string, unknown> }): ReactNode {
  const { output, verdict, status, content } = call;
  const isBroken = status !== "completed" && status !== "streaming";
  const diff = status === "completed" ? diffOf(call, input) : undefined;
  return (
    <div className="divide-y border-t">
      {diff ? (
        <div data-message-id={call.id} className="p-2">
          <PlainDiff path={String(input.file_path)} diff={diff} />
        </div>
      ) : (
        <Scrollable label="Arguments" className="max-h-80 p-3">
          <div data-message-id={call.id}>
            {call.todos ? (
              <TodoList todos={call.todos} />
            ) : call.name === PROPOSE_PLAN && !isBroken ? (
              <Markdown text={call.plan ?? String(input.plan ?? "")} />
            ) : (
              <CallArguments input={isBroken ? { "unfinished arguments": content } : input} />
            )}
          </div>
        </Scrollable>
      )}
      {output && !call.plan && (
        <Scrollable label="Output" className="flex max-h-96 flex-col-reverse p-3">
          <div data-message-id={call.ending?.id}>
            <pre className={CODE}>{withAppLinks(terminalText(output.content))}</pre>
            <LiveLimit output={output} />
          </div>
        </Scrollable>
      )}
      {call.keptOutput && <KeptOutputLink {...call.keptOutput} />}
      {verdict && <Decision verdict={verdict} isQuestion={call.name === ASK_USER} />}
    </div>
  );
}
