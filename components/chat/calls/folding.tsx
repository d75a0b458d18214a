import { Layers } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { useShallow } from "zustand/react/shallow";
import type { ChatState } from "@/lib/client/chat-store";
import { layoutOf } from "@/lib/view/runs";
import type { CallPart } from "@/lib/view/types";
import { summaryOfRun } from "../../tools/labels";
import { useChat, useChatState } from "../chat-context";
import { LINE, LineButton, Took } from "./call-line";

function foldOf({ view, unfolded }: ChatState, partId: string): "alone" | "open" | "folded" {
  const run = layoutOf(view.blocks).runs.get(partId);
  if (!run) return "alone";
  return run.partIds.some((id) => unfolded.has(id)) ? "open" : "folded";
}

/** Hides a part while its run is folded. The run's line stands before its first part. */
export function Folding({ partId, children }: { partId: string; children: ReactNode }): ReactNode {
  const fold = useChatState((chat) => foldOf(chat, partId));
  const isFirst = useChatState(({ view }) => layoutOf(view.blocks).runs.get(partId)?.partIds[0] === partId);
  return (
    <>
      {isFirst && <RunLine partId={partId} open={fold === "open"} />}
      <div hidden={fold === "folded"} className={fold === "open" ? "ml-[7px] border-l pl-3.5" : ""}>
        {children}
      </div>
    </>
  );
}

function RunLine({ partId, open }: { partId: string; open: boolean }): ReactNode {
  const chat = useChat();
  const calls = useChatState(useShallow(({ view }) => layoutOf(view.blocks).runs.get(partId)?.calls ?? []));
  const summary = useMemo(() => summaryOfRun(calls), [calls]);
  const toggle = (): void =>
    chat.setUnfolded(layoutOf(chat.store.getState().view.blocks).runs.get(partId)?.partIds ?? [], !open);
  return (
    <div data-run className={`${LINE} -mx-2 border border-transparent`}>
      <LineButton icon={Layers} open={open} onClick={toggle} className="mr-auto">
        {summary}
      </LineButton>
      <Took ms={timeOf(calls)} />
    </div>
  );
}

/** From the start of the first call to the end of the last, with the model's time in between. */
function timeOf(calls: CallPart[]): number {
  const ends = calls.map(({ ending }) => Date.parse(ending?.at ?? ""));
  return Math.max(...ends) - Date.parse(calls[0]?.startedAt ?? "");
}
