import type { ReactNode } from "react";
import type { FileChange } from "@/lib/protocol/changes";
import { allCallsOf } from "@/lib/view/selectors";
import type { CallPart } from "@/lib/view/types";
import { Revealed } from "../../tools/revealed";
import { useChat } from "../chat-context";
import { useIsLink } from "../use-access";
import { ChangedFile } from "./changed-file";

const SHOWN = 5;
const ROW =
  "flex min-h-7 w-full items-center gap-2 rounded-md px-1.5 text-left enabled:hover:bg-tint touch:min-h-11";

/** One row for each path, with the lines of all calls added up. */
function summed(changes: FileChange[]): FileChange[] {
  const byPath = new Map<string, FileChange>();
  for (const change of changes) {
    const first = byPath.get(change.path);
    byPath.set(change.path, {
      ...change,
      status: first?.status === "added" && change.status === "modified" ? "added" : change.status,
      lines_added: change.lines_added + (first?.lines_added ?? 0),
      lines_removed: change.lines_removed + (first?.lines_removed ?? 0),
    });
  }
  return [...byPath.values()];
}

/** The files that a finished command or subagent changed. Each opens at that call's diff. */
export function CallChanges({ call }: { call: CallPart }): ReactNode {
  const chat = useChat();
  const isLink = useIsLink();
  const all = [call, ...allCallsOf(call.child?.blocks ?? [])].flatMap(({ changed }) => changed ?? []);
  const changes = summed(all.flatMap((changed) => changed.changes));
  const more = (call.changed?.changes_total ?? changes.length) - SHOWN;
  const show = (path?: string): void => chat.show({ tab: "changes", callId: call.tool_call_id, path });
  return (
    <ul aria-label="Changed files" className="mb-1 ml-[15px] border-l pr-0.5 pl-2">
      {changes.slice(0, SHOWN).map((change) => (
        <li key={change.path}>
          <button type="button" disabled={isLink} className={ROW} onClick={() => show(change.path)}>
            <ChangedFile change={change} />
          </button>
        </li>
      ))}
      {[...new Set(all.flatMap(({ not_undoable = [] }) => not_undoable))].slice(0, SHOWN).map((path) => (
        <li key={path} className="px-1.5 py-1 text-warn text-xs wrap-anywhere">
          <Revealed
            text={
              path === "." ? "No checkpoint covers this call." : `${path} changed, and can't be put back.`
            }
          />
        </li>
      ))}
      {more > 0 && (
        <li>
          <button
            type="button"
            disabled={isLink}
            className={`${ROW} text-muted text-xs`}
            onClick={() => show()}
          >
            and {more} more
          </button>
        </li>
      )}
    </ul>
  );
}
