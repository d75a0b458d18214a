import { ChevronRight, Info } from "lucide-react";
import { memo, type ReactNode, useState } from "react";
import { DEMO_PROVIDER } from "@/lib/protocol/choices";
import type { RequestEnd } from "@/lib/protocol/messages";
import type { Part, ProsePart, TurnBlock } from "@/lib/view/types";
import { Markdown } from "../markdown/markdown";
import { Badge, Spinner } from "../ui/states";
import { Note, RetryNote } from "./retry-note";
import type { BlockList, RowProps } from "./row-props";
import { ToolCard } from "./tool-card";

export function Turn({
  block,
  nextType,
  live,
  Blocks,
}: RowProps<TurnBlock> & { Blocks: BlockList }): ReactNode {
  const { begin, parts, end } = block;
  const wasRetried = end !== undefined && (end.retry !== undefined || end.error_code === "interrupted");
  return (
    <article
      aria-label="Assistant"
      data-status={end?.status ?? "streaming"}
      className={wasRetried && parts.length > 0 ? "mt-3 border-l-2 pl-4 text-muted" : ""}
    >
      {begin.provider === DEMO_PROVIDER && begin.turn === 1 && (
        <p className="pt-2">
          <Badge>Scripted demo</Badge>
        </p>
      )}
      {block.notices?.map(({ id, text }) => (
        <Note key={id} tone="text-warn">
          <Info size={14} className="shrink-0" /> {text}
        </Note>
      ))}
      {parts.map((part) => (
        <PartView key={part.id} part={part} Blocks={Blocks} />
      ))}
      {!end && parts.length === 0 && (
        <Note>
          <Spinner /> Waiting for the model
        </Note>
      )}
      {end && wasRetried && (
        <RetryNote
          retry={end.retry}
          error={end.error}
          failedAt={block.endedAt ?? ""}
          state={live ? "waiting" : nextType === "abort" ? "given_up" : "retried"}
        />
      )}
      {end && !wasRetried && <Ending end={end} isEmpty={parts.length === 0} nextType={nextType} />}
    </article>
  );
}

const PartView = memo(function PartView({ part, Blocks }: { part: Part; Blocks: BlockList }): ReactNode {
  return (
    <div data-anchor data-message-id={part.id} className="mt-3">
      {part.type === "call" ? (
        <ToolCard call={part} Blocks={Blocks} />
      ) : part.type === "thinking" ? (
        <Thinking part={part} />
      ) : (
        <Markdown text={part.content} streaming={part.status === "streaming"} />
      )}
    </div>
  );
});

function Thinking({ part }: { part: ProsePart }): ReactNode {
  const [open, setOpen] = useState(false);
  const streaming = part.status === "streaming";
  if (!part.content.trim())
    return <p className="text-muted text-sm">{streaming ? "Thinking…" : "Thought privately"}</p>;
  const closed = streaming ? "flex max-h-lh flex-col justify-end overflow-hidden" : "line-clamp-1";
  return (
    <div className="text-muted text-sm">
      <button
        type="button"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        className="flex h-7 items-center gap-1 rounded font-medium hover:text-ink touch:h-11"
      >
        Thinking {streaming && <Spinner />}
        <ChevronRight size={14} className={open ? "rotate-90" : ""} />
      </button>
      <div
        dir="auto"
        className={`border-l-2 pl-3 leading-relaxed wrap-anywhere ${open ? "whitespace-pre-wrap" : closed}`}
      >
        {part.content.trim()}
      </div>
    </div>
  );
}

function Ending({
  end,
  isEmpty,
  nextType,
}: {
  end: RequestEnd;
  isEmpty: boolean;
  nextType: RowProps["nextType"];
}): ReactNode {
  if (end.finish_reason === "length")
    return <Note tone="text-warn">The reply was cut off at the model's length limit.</Note>;
  if (end.finish_reason === "refusal") return <Note tone="text-warn">The model refused to answer.</Note>;
  if (end.error_code === "context_overflow" && nextType !== "abort")
    return <Note>The chat outgrew the model's context window.</Note>;
  return end.status === "completed" && isEmpty ? <Note>The model sent an empty reply.</Note> : null;
}
