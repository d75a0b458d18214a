import { Columns2, List, Rows2 } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { address } from "@/lib/client/api";
import type { Panel } from "@/lib/client/chat-store";
import { loadComments } from "@/lib/client/comments";
import { plural } from "@/lib/view/format";
import { withRenames } from "@/lib/view/renames";
import { Button, IconButton } from "../../ui/button";
import { Empty, ErrorText, Loading } from "../../ui/states";
import { useKeptText } from "../../ui/use-kept-text";
import { useMedia } from "../../ui/use-media";
import { LineCounts } from "../changes/line-counts";
import { RedoButton } from "../changes/redo-button";
import { useChat } from "../chat-context";
import { useChatKey } from "../use-chat-key";
import { useWorkspace } from "../use-workspace";
import { CommentsElsewhere, SendComments } from "./comments";
import { FileList } from "./file-list";
import { FileSection } from "./file-section";
import { FinishButton } from "./finish-button";
import { onReviewKey } from "./keys";
import { NotCovered } from "./not-covered";
import { ScopeChoice } from "./scope-choice";
import { useScope } from "./use-scope";
import { useHeldWhileTyping } from "./use-typing";
import { useViewed } from "./use-viewed";

const PAGE = 200;

export function ReviewTab({ panel }: { panel: Panel }): ReactNode {
  const chat = useChat();
  const chatKey = useChatKey();
  const scope = useHeldWhileTyping(useScope(panel));
  const {
    data: fetched,
    error,
    stale,
  } = useWorkspace(address("/api/sessions/{id}/changes", { id: chat.id, query: scope }));
  const data = useHeldWhileTyping(stale ? undefined : fetched);
  const [layout, setLayout] = useKeptText("diff-layout");
  const hasTwoColumns = useMedia("(min-width: 40rem)");
  const isSideBySide = hasTwoColumns && layout === "side-by-side";
  const [hasList, setList] = useState(false);
  const [count, setCount] = useState(PAGE);
  const viewed = useViewed(chatKey);
  const review = useRef<HTMLDivElement>(null);
  useEffect(() => loadComments(chatKey), [chatKey]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: its keys should work at once after a change of size too
  useEffect(() => review.current?.focus({ preventScroll: true }), [panel.fillsWindow]);

  const files = withRenames(data?.changes ?? []);
  const standing = files.filter(({ undone }) => !undone);
  const wanted = files.findIndex(({ path, renamed_from }) => [path, renamed_from].includes(panel.path ?? ""));
  const shown = files.slice(0, Math.max(count, wanted + 1));
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: each key only does what a control in it does
    <div
      ref={review}
      tabIndex={-1}
      onKeyDown={onReviewKey}
      className="@container flex h-full flex-col outline-none"
    >
      <div className="flex flex-wrap items-center gap-1 px-3 py-2 text-sm">
        <ScopeChoice scope={scope} />
        {standing.length > 0 && (
          <p className="px-1.5 text-muted">
            {plural(standing.length, "file")} <LineCounts changes={standing} />
          </p>
        )}
        <span className="ml-auto flex gap-1">
          <IconButton
            icon={List}
            label="List of files"
            aria-expanded={hasList}
            onClick={() => setList(!hasList)}
            className="@5xl:hidden"
          />
          {hasTwoColumns && (
            <IconButton
              icon={isSideBySide ? Rows2 : Columns2}
              label={isSideBySide ? "Unified" : "Side by side"}
              onClick={() => setLayout(isSideBySide ? undefined : "side-by-side")}
            />
          )}
          <FinishButton />
        </span>
      </div>
      <div className="flex min-h-0 flex-1 @5xl:flex-row flex-col border-t">
        <FileList
          files={files}
          viewed={viewed}
          isOpen={hasList}
          onPick={(path) => chat.show({ ...panel, path })}
        />
        <div data-diffs className="min-h-0 min-w-0 flex-1 overflow-y-auto">
          {stale && <Loading what="the changes" />}
          {data?.total === 0 && (
            <Empty
              title="No changes"
              text="What the agent changes in the workspace shows here, and can be undone."
            />
          )}
          <ul>
            {shown.map((change, index) => (
              <FileSection
                key={`${scope.task_id} ${scope.tool_call_id} ${change.path}`}
                {...{ change, scope, viewed, isSideBySide }}
                undoFrom={scope.task_id ?? change.first_task_id}
                request={index === wanted ? panel : undefined}
                isEager={index < 3}
              />
            ))}
          </ul>
          <div className="space-y-3 p-3">
            <ErrorText>{error}</ErrorText>
            {files.length > shown.length && (
              <Button onClick={() => setCount(shown.length + PAGE)}>Show more</Button>
            )}
            {data && data.total > data.changes.length && (
              <p className="text-muted text-sm">
                {data.total - data.changes.length} more aren't listed. Undoing the task takes them back too.
              </p>
            )}
            {data?.undo_id && !scope.task_id && !scope.tool_call_id && (
              <p className="flex items-center justify-between gap-2 pl-1 text-muted text-sm">
                Some changes were undone. <RedoButton undoId={data.undo_id} />
              </p>
            )}
            {data && <CommentsElsewhere shownPaths={shown.map(({ path }) => path)} />}
            {data && <NotCovered gaps={data.not_covered} />}
          </div>
        </div>
      </div>
      <SendComments />
    </div>
  );
}
