import { GitBranch, RefreshCw } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { attempt, forkSession } from "@/lib/client/actions";
import { type Draft, draftOf } from "@/lib/client/drafts";
import { formatTotals } from "@/lib/view/format";
import { taskUpTo, textOf, totalsOf } from "@/lib/view/selectors";
import type { Block, TurnBlock } from "@/lib/view/types";
import { IconButton } from "../ui/button";
import { CopyButton } from "../ui/copy-button";
import { useAction } from "../ui/use-action";
import { useChat, useChatState } from "./chat-context";

/** The log is append-only, so every way of going back opens a fork. */
export function useFork(): (before: string | undefined, draft?: Draft) => Promise<void> {
  const { id } = useChat();
  const router = useRouter();
  return async (before, draft) => router.push(`/chat/${await forkSession(id, before, draft)}`);
}

function Buttons({ block }: { block: Block }): ReactNode {
  const chat = useChat();
  const fork = useFork();
  const { run, busy } = useAction();
  const blocks = (): Block[] => chat.store.getState().view.blocks;
  const text = block.type === "turn" ? textOf(block) : "";

  async function regenerate(): Promise<void> {
    while (!taskUpTo(blocks(), block.id) && chat.store.getState().before !== null) await chat.loadOlder();
    const [prompt] = taskUpTo(blocks(), block.id) ?? [];
    if (prompt) await fork(prompt.id, await draftOf(prompt.input));
  }
  const forkAfter = (): Promise<void> =>
    fork(blocks()[blocks().findIndex(({ id }) => id === block.id) + 1]?.id);

  return (
    <>
      {text && <CopyButton text={text} />}
      <IconButton
        icon={RefreshCw}
        label="Regenerate"
        disabled={busy}
        onClick={() => run(() => attempt(regenerate()))}
      />
      <IconButton
        icon={GitBranch}
        label="Fork from here"
        disabled={busy}
        onClick={() => run(() => attempt(forkAfter()))}
      />
    </>
  );
}

export function TaskActions({ block }: { block: Block }): ReactNode {
  return (
    <div className="-ml-2 flex flex-wrap items-center pt-1">
      <Buttons block={block} />
      <TaskTotals id={block.id} />
    </div>
  );
}

/** For a turn in the middle of a task, whose actions would crowd the page if they always showed. */
export function TurnActions({ block }: { block: TurnBlock }): ReactNode {
  return (
    <div className="pointer-events-none absolute -top-5 right-2 z-10 flex rounded-lg border bg-raised opacity-0 focus-within:pointer-events-auto focus-within:opacity-100 group-hover/row:pointer-events-auto group-hover/row:opacity-100 touch:-top-10 touch:group-focus/row:pointer-events-auto touch:group-focus/row:opacity-100">
      <Buttons block={block} />
    </div>
  );
}

/** A finished task doesn't change, so this is worked out again only when older history arrives. */
function TaskTotals({ id }: { id: string }): ReactNode {
  const chat = useChat();
  useChatState((state) => state.before);
  const task = taskUpTo(chat.store.getState().view.blocks, id);
  return <span className="pl-2 text-muted text-xs">{task && formatTotals(totalsOf(task))}</span>;
}
