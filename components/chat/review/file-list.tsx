import { Check } from "lucide-react";
import type { ReactNode } from "react";
import type { ReviewedChange } from "@/lib/protocol/changes";
import { ChangedFile } from "../changes/changed-file";
import { KEYS_HINT } from "./keys";
import type { Viewed } from "./use-viewed";

const LISTED = 1000;

interface FileListProps {
  files: ReviewedChange[];
  viewed: Viewed;
  /** Where there is room for a column, it shows in any case. */
  isOpen: boolean;
  onPick(path: string): void;
}

export function FileList({ files, viewed, isOpen, onPick }: FileListProps): ReactNode {
  return (
    <nav
      aria-label="Changed files"
      className={`@5xl:block @5xl:max-h-none max-h-[35%] @5xl:w-72 shrink-0 overflow-y-auto @5xl:border-r border-b @5xl:border-b-0 p-2 ${isOpen ? "" : "hidden"}`}
    >
      <p className="px-1.5 pb-1 text-muted text-xs">
        {files.filter(viewed.has).length} of {files.length} viewed
      </p>
      <ul>
        {files.slice(0, LISTED).map((change) => (
          <li key={change.path}>
            <button
              type="button"
              onClick={() => onPick(change.path)}
              className={`flex min-h-7 w-full items-center gap-2 rounded-md px-1.5 text-left hover:bg-tint touch:min-h-11 ${viewed.has(change) ? "text-muted" : ""}`}
            >
              <ChangedFile change={{ ...change, renamed_from: change.renamed_from && "" }} />
              {viewed.has(change) && <Check size={14} role="img" aria-label="Viewed" className="shrink-0" />}
            </button>
          </li>
        ))}
      </ul>
      <p className="px-1.5 pt-2 text-muted text-xs touch:hidden">{KEYS_HINT}.</p>
    </nav>
  );
}
