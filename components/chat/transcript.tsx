import { ArrowDown } from "lucide-react";
import {
  type ReactNode,
  type RefObject,
  useCallback,
  useEffect,
  useLayoutEffect,
  useRef,
  useState,
} from "react";
import { Button, IconButton } from "../ui/button";
import { Empty, Spinner } from "../ui/states";
import { useAction } from "../ui/use-action";
import { PagedBlocks } from "./blocks";
import { useChat, useChatState } from "./chat-context";
import { useJumpToHit } from "./jump";
import { ScrollKeeper } from "./scroll-keeper";

const SECOND_PAGE_AFTER_MS = 150;

export function Transcript({ keeper }: { keeper: RefObject<ScrollKeeper | null> }): ReactNode {
  const chat = useChat();
  const viewport = useRef<HTMLElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const [following, setFollowing] = useState(true);
  const before = useChatState((chat) => chat.before);

  useLayoutEffect(() => {
    if (!viewport.current || !content.current) return undefined;
    const created = new ScrollKeeper(viewport.current, content.current, setFollowing);
    keeper.current = created;
    return () => created.close();
  }, [keeper]);
  // The first page is small so that it shows quickly. The second makes most chats whole.
  const [hasPainted, setHasPainted] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => {
      setHasPainted(true);
      chat.loadOlder().catch(() => {});
    }, SECOND_PAGE_AFTER_MS);
    return () => clearTimeout(timer);
  }, [chat]);
  useJumpToHit(useCallback((element) => keeper.current?.reveal(element), [keeper]));

  return (
    <div className="relative flex min-h-0 flex-1">
      <section
        ref={viewport}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
        aria-label="Conversation"
        className="relative min-w-0 flex-1 overflow-y-auto -outline-offset-2 [overflow-anchor:none] [scrollbar-gutter:stable_both-edges]"
      >
        <div ref={content} className="mx-auto max-w-3xl px-4 pb-4">
          {before !== null && <OlderMessages key={before} viewport={viewport} watching={hasPainted} />}
          <RootBlocks />
        </div>
      </section>
      {!following && (
        <IconButton
          icon={ArrowDown}
          label="Jump to the latest"
          variant="outline"
          onClick={() => keeper.current?.follow()}
          className="absolute bottom-2 left-1/2 -translate-x-1/2 rounded-full! shadow-md"
        />
      )}
    </div>
  );
}

function RootBlocks(): ReactNode {
  const blocks = useChatState((chat) => chat.view.blocks);
  const isIdle = useChatState((chat) => chat.view.state === "idle");
  if (blocks.length === 0 && isIdle) return <Empty title="Nothing here yet" text="Write below to begin." />;
  return <PagedBlocks blocks={blocks} live={!isIdle} />;
}

/** Loads the next older page as the reader nears it. */
function OlderMessages({
  viewport,
  watching,
}: {
  viewport: RefObject<HTMLElement | null>;
  watching: boolean;
}): ReactNode {
  const chat = useChat();
  const button = useRef<HTMLButtonElement>(null);
  const { run, busy, error } = useAction();
  useEffect(() => {
    const near = { root: viewport.current, rootMargin: "600px" };
    const observer = new IntersectionObserver(
      (entries) => entries.some((entry) => entry.isIntersecting) && button.current?.click(),
      near,
    );
    if (watching && button.current) observer.observe(button.current);
    return () => observer.disconnect();
  }, [viewport, watching]);
  return (
    <div className="flex justify-center py-2">
      <Button ref={button} variant="quiet" onClick={() => run(() => chat.loadOlder())}>
        {busy && <Spinner />} {error ? `${error} Load again` : "Load earlier history"}
      </Button>
    </div>
  );
}
