import type { ReactNode } from "react";
import type { CallChanges as Changes } from "@/lib/protocol/messages";
import { Diff } from "../../tools/diff";
import { Revealed } from "../../tools/revealed";
import { useChat } from "../chat-context";
import { useIsLink } from "../use-access";
import { ChangedFile } from "./counts";

const SHOWN = 5;

/** The Changes tab has the whole of it. Here a new file needs no position, and no word on its last line's end. */
function withoutFormalities(diff: string): string {
  return diff.startsWith("@@ -0,0 ") ? diff.replace(/^.*\n|\n\\ .*$/g, "") : diff;
}

/** What a finished call did to the files: a file tool's diff, or the files that a command changed. */
export function CallChanges({
  of: { changes, changes_total = changes.length, diff, diff_truncated, not_undoable = [] },
}: {
  of: Changes;
}): ReactNode {
  const chat = useChat();
  const isLink = useIsLink();
  if (diff)
    return (
      <div className="mx-2 mt-0.5 mb-2 space-y-1.5 sm:ml-[30px]">
        <Diff
          diff={withoutFormalities(diff)}
          isCut={diff_truncated}
          path={changes[0]?.path}
          height="max-h-56"
          bare
        />
      </div>
    );
  const row =
    "flex min-h-7 w-full items-center gap-2 rounded-md px-1.5 text-left enabled:hover:bg-tint touch:min-h-11";
  return (
    <ul aria-label="Changed files" className="mb-1 ml-[15px] border-l pr-0.5 pl-2">
      {changes.slice(0, SHOWN).map((change) => (
        <li key={change.path}>
          <button
            type="button"
            disabled={isLink}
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
            disabled={isLink}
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
