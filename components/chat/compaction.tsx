import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { CompactionBlock } from "@/lib/view/types";
import { Markdown } from "../markdown/markdown";
import { Button } from "../ui/button";
import { Spinner } from "../ui/states";
import { RetryNote } from "./retry-note";

export function Compaction({ block: { end, retry } }: { block: CompactionBlock }): ReactNode {
  const [open, setOpen] = useState(false);
  const line = <span className="min-w-4 flex-1 border-t" />;
  return (
    <div className="mt-5 text-muted text-sm">
      <div className="flex min-h-8 items-center gap-2 touch:min-h-11">
        {line}
        {!end && (
          <>
            <Spinner /> Compacting the context
          </>
        )}
        {end?.summary && (
          <Button variant="quiet" aria-expanded={open} onClick={() => setOpen(!open)}>
            Context compacted <ChevronRight size={14} className={open ? "rotate-90" : ""} />
          </Button>
        )}
        {end && !end.summary && (
          <span className="text-center wrap-anywhere">
            Not compacted, so the old context stays. {end.error}
          </span>
        )}
        {line}
      </div>
      {!end && retry && <RetryNote {...retry} state="waiting" />}
      {open && end?.summary && (
        <div className="mt-2 rounded-xl border bg-panel p-4 text-ink">
          <Markdown text={end.summary} />
        </div>
      )}
    </div>
  );
}
