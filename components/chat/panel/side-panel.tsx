import { Maximize2, Minimize2, X } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent } from "react";
import type { Panel } from "@/lib/client/chat-store";
import { IconButton } from "../../ui/button";
import { keepFocus } from "../../ui/focus";
import { onDemand } from "../../ui/on-demand";
import { useMedia } from "../../ui/use-media";
import { useChat } from "../chat-context";
import { FilesTab } from "../files/files-tab";
import { JobsTab } from "../jobs/jobs-tab";
import { Docked } from "./docked";
import { Sheet } from "./sheet";

const ReviewTab = onDemand(() => import("../review/review-tab").then((module) => module.ReviewTab));
const PreviewTab = onDemand(() => import("../preview/preview-tab").then((module) => module.PreviewTab));

const TABS = [
  ["changes", "Changes"],
  ["files", "Files"],
  ["jobs", "Jobs"],
  ["preview", "Preview"],
] as const;

/** Docked beside the chat where there is room, and otherwise a sheet over it. */
export function SidePanel({ panel }: { panel: Panel }): ReactNode {
  const chat = useChat();
  const isWide = useMedia("(min-width: 68rem)");
  const isRoomy = panel.tab === "changes" || panel.tab === "preview";
  function close(): void {
    if (isWide) keepFocus();
    chat.show(undefined);
  }
  // The focus may have stayed outside, such as on a file's link. Whatever else took the key goes first.
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const isOwn = !event.defaultPrevented && !document.querySelector("[role=dialog]:not([data-docked])");
    if (event.key === "Escape" && isOwn && !(event.target instanceof HTMLTextAreaElement)) close();
  });
  useEffect(() => {
    window.addEventListener("keydown", onKey);
    return () => window.removeEventListener("keydown", onKey);
  }, []);
  const content = (
    <>
      <div className="flex h-13 shrink-0 items-center border-b px-2">
        <div role="tablist" aria-label="Workspace" className="mr-auto flex gap-1">
          {TABS.map(([tab, label]) => (
            <button
              key={tab}
              type="button"
              role="tab"
              aria-selected={panel.tab === tab}
              onClick={() => chat.show({ ...panel, tab })}
              className="h-8 rounded-lg px-2.5 font-medium text-muted text-sm hover:text-ink aria-selected:bg-tint aria-selected:text-ink touch:h-11"
            >
              {label}
            </button>
          ))}
        </div>
        {isWide && (
          <IconButton
            icon={panel.fillsWindow ? Minimize2 : Maximize2}
            label={panel.fillsWindow ? "Show the chat too" : "Fill the window"}
            onClick={() => chat.show({ ...panel, path: undefined, fillsWindow: !panel.fillsWindow })}
          />
        )}
        <IconButton icon={X} label="Close" onClick={close} />
      </div>
      <div
        role="tabpanel"
        aria-label={TABS.find(([tab]) => tab === panel.tab)?.[1]}
        tabIndex={-1}
        className={`min-h-0 flex-1 outline-none ${isRoomy ? "" : "overflow-y-auto p-3"}`}
      >
        {panel.tab === "changes" && <ReviewTab panel={panel} />}
        {panel.tab === "files" && <FilesTab panel={panel} />}
        {panel.tab === "jobs" && <JobsTab />}
        {panel.tab === "preview" && <PreviewTab />}
      </div>
    </>
  );
  if (!isWide) return <Sheet>{content}</Sheet>;
  return (
    <Docked kind={isRoomy ? "review" : "other"} fillsWindow={panel.fillsWindow ?? false}>
      {content}
    </Docked>
  );
}
