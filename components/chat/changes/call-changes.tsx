import type { ReactNode } from "react";
import type { CallChanges as Changes } from "@/lib/protocol/messages";
import { Diff } from "../../tools/diff";
import { Revealed } from "../../tools/revealed";
import { useChat } from "../chat-context";
import { ChangedFile } from "./counts";

const SHOWN = 5;

/** What a finished call did to the files: a file tool's diff, or the files that a command changed. */
export function CallChanges({
  of: { changes, changes_total = changes.length, diff, diff_truncated, not_undoable = [] },
}: {
  of: Changes;
}): ReactNode {
  const chat = useChat();
  if (diff)
    return (
      <div className="mx-3 mb-2.5 space-y-1.5">
        <Diff diff={diff} isCut={diff_truncated} path={changes[0]?.path} height="max-h-64" />
      </div>
    );
  const row =
    "flex min-h-7 w-full items-center gap-2 rounded-md px-1.5 text-left hover:bg-tint touch:min-h-11";
  return (
    <ul aria-label="Changed files" className="border-t p-1.5">
      {changes.slice(0, SHOWN).map((change) => (
        <li key={change.path}>
          <button
            type="button"
            className={row}
            onClick={() => chat.show({ tab: "changes", path: change.path })}
          >
            <ChangedFile change={change} />
          </button>
        </li>
      ))}
      {not_undoable.slice(0, SHOWN).map((path) => (
        <li key={path} className="px-1.5 py-1 text-warn text-xs wrap-anywhere">
          <Revealed
            text={
              path === "." ? "No checkpoint covers this call." : `${path} changed, and can't be put back.`
            }
          />
        </li>
      ))}
      {changes_total > SHOWN && (
        <li>
          <button
            type="button"
            className={`${row} text-muted text-xs`}
            onClick={() => chat.show({ tab: "changes" })}
          >
            and {changes_total - SHOWN} more
          </button>
        </li>
      )}
    </ul>
  );
}
