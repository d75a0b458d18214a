import type { ReactNode } from "react";
import { terminalText } from "@/lib/view/text";
import type { CallPart } from "@/lib/view/types";
import { CallArguments } from "../../tools/call-arguments";
import { CODE } from "../../tools/revealed";
import { Scrollable } from "../../ui/states";
import { TodoList } from "../checklist";
import { Decision } from "./decision";
import { LiveLimit } from "./glimpse";

export function CallDetails({ call, input }: { call: CallPart; input: Record<string, unknown> }): ReactNode {
  const { output, verdict, status, content } = call;
  const isBroken = status !== "completed" && status !== "streaming";
  return (
    <div className="divide-y border-t">
      <Scrollable label="Arguments" className="max-h-80 p-3">
        <div data-message-id={call.id}>
          {call.todos ? (
            <TodoList todos={call.todos} />
          ) : (
            <CallArguments input={isBroken ? { "unfinished arguments": content } : input} />
          )}
        </div>
      </Scrollable>
      {output && (
        <Scrollable label="Output" className="flex max-h-96 flex-col-reverse p-3">
          <div data-message-id={call.ending?.id}>
            <pre className={CODE}>{terminalText(output.content)}</pre>
            <LiveLimit output={output} />
          </div>
        </Scrollable>
      )}
      {verdict && <Decision verdict={verdict} />}
    </div>
  );
}
