import { ChevronRight, Undo2 } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { address } from "@/lib/client/api";
import type { Panel } from "@/lib/client/chat-store";
import type { Gap, ReviewedChange } from "@/lib/protocol/changes";
import { plural } from "@/lib/view/format";
import { Revealed } from "../../tools/revealed";
import { Button, IconButton } from "../../ui/button";
import { Badge, Empty, ErrorText, Loading } from "../../ui/states";
import { useChat, useChatState } from "../chat-context";
import { useIsOwner } from "../use-access";
import { useWorkspace } from "../use-workspace";
import { ChangedFile, LineCounts } from "./counts";
import { UndoDialog } from "./dialogs";
import { FileDiffView } from "./file-diff-view";
import { RedoButton } from "./task-changes";

const OPEN_AT_FIRST = 8;
const PAGE = 200;

export function ChangesTab({ panel: { taskId, path } }: { panel: Panel }): ReactNode {
  const chat = useChat();
  const [isWhole, setWhole] = useState<string>();
  const [shown, setShown] = useState(PAGE);
  const task = taskId === isWhole ? undefined : taskId;
  const { data, error, stale } = useWorkspace(
    address("/api/sessions/{id}/changes", { id: chat.id, query: { task_id: task } }),
  );
  const choice = "px-2.5! aria-pressed:bg-tint aria-pressed:text-ink";
  return (
    <div className="space-y-3">
      <div className="flex min-h-8 flex-wrap items-center gap-1 text-sm">
        {taskId ? (
          <>
            <Button
              variant="quiet"
              aria-pressed={!!task}
              className={choice}
              onClick={() => setWhole(undefined)}
            >
              This task
            </Button>
            <Button variant="quiet" aria-pressed={!task} className={choice} onClick={() => setWhole(taskId)}>
              Whole chat
            </Button>
          </>
        ) : (
          <p className="pl-1 text-muted">Whole chat</p>
        )}
        {data && !stale && data.total > 0 && (
          <p className="ml-auto pr-1 text-muted">
            {plural(data.total, "file")} <LineCounts changes={data.changes} />
          </p>
        )}
      </div>
      {stale && <Loading what="the changes" />}
      <ErrorText>{error}</ErrorText>
      {data && !stale && (
        <>
          {data.total === 0 && (
            <Empty
              title="No changes"
              text="What the agent changes in the workspace shows here, and can be undone."
            />
          )}
          <ul className="space-y-2">
            {data.changes.slice(0, shown).map((change, index) => (
              <FileSection
                key={change.path}
                change={change}
                task={task}
                undoFrom={task ?? data.first_task_id}
                isWanted={change.path === path}
                startsOpen={index < OPEN_AT_FIRST && !path}
              />
            ))}
          </ul>
          {data.changes.length > shown && <Button onClick={() => setShown(shown + PAGE)}>Show more</Button>}
          {data.total > data.changes.length && (
            <p className="text-muted text-sm">
              {data.total - data.changes.length} more aren't listed. Undoing the task takes them back too.
            </p>
          )}
          {data.undo_id && !task && (
            <p className="flex items-center justify-between gap-2 pl-1 text-muted text-sm">
              Some changes were undone. <RedoButton undoId={data.undo_id} />
            </p>
          )}
          <NotCovered gaps={data.not_covered} />
        </>
      )}
    </div>
  );
}

interface FileSectionProps {
  change: ReviewedChange;
  /** Without one, the whole chat. */
  task: string | undefined;
  undoFrom: string | undefined;
  isWanted: boolean;
  startsOpen: boolean;
}

function FileSection({ change, task, undoFrom, isWanted, startsOpen }: FileSectionProps): ReactNode {
  const { id } = useChat();
  const [open, setOpen] = useState(startsOpen);
  const [isUndoing, setUndoing] = useState(false);
  const isIdle = useChatState(({ view }) => view.state === "idle");
  const isOwner = useIsOwner();
  const item = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (!isWanted) return;
    setOpen(true);
    item.current?.scrollIntoView({ block: "start" });
  }, [isWanted]);
  return (
    <li ref={item} className="scroll-mt-3 rounded-xl border bg-panel">
      <div className="flex min-h-10 items-center pr-1">
        <button
          type="button"
          aria-expanded={open}
          onClick={() => setOpen(!open)}
          className="flex min-h-10 min-w-0 flex-1 items-center gap-2 rounded-xl px-2.5 text-left touch:min-h-11"
        >
          <ChevronRight size={14} className={`shrink-0 text-muted ${open ? "rotate-90" : ""}`} />
          <ChangedFile change={change} />
          {change.conflict && <Badge tone="text-warn">changed by someone else</Badge>}
          {change.merged && <Badge>also changed by someone else</Badge>}
          {change.undone && <Badge>undone</Badge>}
        </button>
        {isOwner && !change.undone && (
          <IconButton
            icon={Undo2}
            label={`Undo ${change.path}`}
            disabled={!isIdle}
            onClick={() => setUndoing(true)}
          />
        )}
      </div>
      {open && (
        <FileDiffView
          path={change.path}
          from={address("/api/sessions/{id}/changes/diff", {
            id,
            query: { path: change.path, task_id: task },
          })}
        />
      )}
      {isUndoing && undoFrom && (
        <UndoDialog taskId={undoFrom} paths={[change.path]} onClose={() => setUndoing(false)} />
      )}
    </li>
  );
}

function NotCovered({ gaps }: { gaps: Gap[] }): ReactNode {
  return (
    <details
      className="px-1 text-muted text-sm"
      open={gaps.some(({ path, changed }) => changed || path === ".")}
    >
      <summary className="py-1 touch:py-3">Not covered by undo</summary>
      <ul className="space-y-1.5 pt-1">
        {gaps.map(({ path, reason, changed }) => (
          <li key={path} className="wrap-anywhere">
            {path !== "." && (
              <code className="pr-2 text-ink text-xs">
                <Revealed text={path} />
              </code>
            )}
            {reason}{" "}
            {changed && path !== "." && <span className="text-warn">It changed, and can't be put back.</span>}
          </li>
        ))}
        <li>The sandbox's home folder, and all else outside the workspace.</li>
      </ul>
    </details>
  );
}
