import { memo, type ReactNode, useState } from "react";
import { isAnswer } from "@/lib/view/selectors";
import type { Block } from "@/lib/view/types";
import { onDemand } from "../ui/on-demand";
import { TaskActions, TurnActions } from "./actions";
import { Prompt } from "./prompt";
import type { RowProps } from "./row-props";
import { Turn } from "./turn";

const Compaction = onDemand(() => import("./compaction").then((module) => module.Compaction));
const Marker = onDemand(() => import("./markers").then((module) => module.Marker));

interface BlocksProps {
  blocks: Block[];
  /** The session is still at work. */
  live: boolean;
  /** Only the root's blocks have actions. */
  root?: boolean;
  /** The type of the block that follows the last of these. */
  followedBy?: Block["type"];
}

function Blocks({ blocks, live, root = false, followedBy }: BlocksProps): ReactNode {
  return blocks.map((block, index) => {
    const nextType = blocks[index + 1]?.type ?? followedBy;
    return <Row key={block.id} block={block} root={root} nextType={nextType} live={live && !nextType} />;
  });
}

const Row = memo(function Row(props: RowProps): ReactNode {
  const { block, root } = props;
  const endsTask =
    (isAnswer(block) && props.nextType !== "pause") || block.type === "abort" || block.type === "pause";
  return (
    // A tap focuses the row, which shows its actions where nothing hovers.
    <div data-anchor tabIndex={-1} className="group/row relative flow-root outline-none">
      <Content {...props} />
      {root && endsTask && <TaskActions block={block} />}
      {root && !endsTask && block.type === "turn" && props.nextType && <TurnActions block={block} />}
    </div>
  );
});

function Content({ block, ...place }: RowProps): ReactNode {
  if (block.type === "prompt") return <Prompt block={block} />;
  if (block.type === "compaction") return <Compaction block={block} />;
  return block.type === "turn" ? (
    <Turn block={block} {...place} Blocks={Blocks} />
  ) : (
    <Marker block={block} {...place} />
  );
}

/**
 * The newest pages are always laid out; the browser skips older ones while they are out of sight.
 * A reply can bring a font or a style sheet, which lays out all of those again, so while one streams it is only the newest.
 */
const EAGER_PAGES = { idle: 2, live: 1 };

/** The root's blocks, grouped as they were loaded, so that a delta costs the same however much is loaded. */
export function PagedBlocks({ blocks, live }: Pick<BlocksProps, "blocks" | "live">): ReactNode {
  const [pageStarts] = useState(() => new Set<string>());
  if (blocks[0]) pageStarts.add(blocks[0].id);
  const pages: Block[][] = [];
  for (const block of blocks) {
    if (pageStarts.has(block.id)) pages.push([]);
    pages.at(-1)?.push(block);
  }
  return pages.map((page, index) => {
    const followedBy = pages[index + 1]?.[0]?.type;
    return (
      <div
        key={page[0]?.id}
        className={`-mx-4 px-4 contain-layout [contain-intrinsic-size:auto_8000px] ${index < pages.length - EAGER_PAGES[live ? "live" : "idle"] ? "[content-visibility:auto]" : ""}`}
      >
        <Page blocks={page} live={live && !followedBy} followedBy={followedBy} root />
      </div>
    );
  });
}

/** Only the last block of a list ever changes. */
const Page = memo(
  Blocks,
  (a, b) => a.blocks.at(-1) === b.blocks.at(-1) && a.live === b.live && a.followedBy === b.followedBy,
);
