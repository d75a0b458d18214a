import { type ReactNode, useState } from "react";
import { address } from "@/lib/client/api";
import type { Bisection } from "@/lib/protocol/copies";
import { failingLines } from "@/lib/view/failing-lines";
import { isCallUndone } from "@/lib/view/selectors";
import { argumentsOf } from "@/lib/view/text";
import { subjectOf, verbOf } from "../../tools/labels";
import { CODE, Revealed } from "../../tools/revealed";
import { Button } from "../../ui/button";
import { ErrorText } from "../../ui/states";
import { useFetched } from "../../ui/use-fetched";
import { ChangedFile } from "../changes/changed-file";
import { UndoDialog } from "../changes/dialogs";
import { FileDiffView } from "../changes/file-diff-view";
import { useChat, useChatState, useIsIdle } from "../chat-context";

const SHOWN_FILES = 5;

/** How a search ended, and the call that it found with its prompt and its diff. */
export function Finding({
  search: { message, verdict, tool_call_id, call, prompt, output },
}: {
  search: Bisection;
}): ReactNode {
  return (
    <section aria-label="The search's result" className="ml-2 space-y-2 rounded-xl border bg-panel p-3">
      <p className={`wrap-anywhere ${verdict === "error" ? "text-danger" : "font-medium"}`}>{message}</p>
      {verdict === "failed_from_start" && output && (
        <pre className={`line-clamp-8 text-muted ${CODE}`}>{failingLines(output, 4).join("\n")}</pre>
      )}
      {prompt && (
        <p dir="auto" className="line-clamp-3 text-muted wrap-anywhere">
          In the task “{prompt}”
        </p>
      )}
      {call && (
        <p className="wrap-anywhere">
          <span className="text-muted">{verbOf(call.name, "done")}</span>{" "}
          <code className="text-[12.5px]">
            <Revealed text={subjectOf(call.name, argumentsOf(call.arguments))} />
          </code>
        </p>
      )}
      {tool_call_id && <ChangesOfCall tool_call_id={tool_call_id} />}
    </section>
  );
}

function ChangesOfCall({ tool_call_id }: { tool_call_id: string }): ReactNode {
  const { id } = useChat();
  const { data, error } = useFetched(address("/api/sessions/{id}/changes", { id, query: { tool_call_id } }));
  const isIdle = useIsIdle();
  const isUndone = useChatState(({ view }) => isCallUndone(view.undos, tool_call_id));
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      <ul className="-mx-2">
        {data?.changes.slice(0, SHOWN_FILES).map((change) => (
          <li key={change.path}>
            <p className="flex items-center gap-2 px-2 pb-1">
              <ChangedFile change={change} />
            </p>
            <FileDiffView
              path={change.path}
              from={address("/api/sessions/{id}/changes/diff", {
                id,
                query: { path: change.path, tool_call_id },
              })}
            />
          </li>
        ))}
      </ul>
      {data && data.total > SHOWN_FILES && <p className="text-muted">and {data.total - SHOWN_FILES} more</p>}
      <ErrorText>{error}</ErrorText>
      {isUndone ? (
        <p className="text-muted">That call was taken back.</p>
      ) : (
        <Button disabled={!isIdle} onClick={() => setAsking(true)}>
          Take that call back
        </Button>
      )}
      {isAsking && <UndoDialog callId={tool_call_id} onClose={() => setAsking(false)} />}
    </>
  );
}
