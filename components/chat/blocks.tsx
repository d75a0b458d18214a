import { memo, type ReactNode } from "react";
import { isAnswer } from "@/lib/view/selectors";
import type { Block } from "@/lib/view/types";
import { TaskActions, TurnActions } from "./actions";
import { Aborted, Compaction, TurnLimit } from "./markers";
import { Prompt } from "./prompt";
import { Turn } from "./turn";

interface BlocksProps {
  blocks: Block[];
  /** The session is still at work. */
  live: boolean;
  /** Only the root's blocks have actions. */
  root?: boolean;
}

export function Blocks({ blocks, live, root = false }: BlocksProps): ReactNode {
  return blocks.map((block, index) => {
    const next = blocks[index + 1];
    return <Row key={block.id} block={block} root={root} nextType={next?.type} live={live && !next} />;
  });
}

export interface RowProps<B extends Block = Block> {
  block: B;
  root: boolean;
  /** `undefined` for the last block. */
  nextType: Block["type"] | undefined;
  live: boolean;
}

const Row = memo(function Row(props: RowProps): ReactNode {
  const { block, root } = props;
  const endsTask = isAnswer(block) || block.type === "abort" || block.type === "max_turns";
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
  switch (block.type) {
    case "prompt":
      return <Prompt block={block} />;
    case "turn":
      return <Turn block={block} {...place} />;
    case "compaction":
      return <Compaction block={block} />;
    case "max_turns":
      return <TurnLimit block={block} {...place} />;
    case "abort":
      return <Aborted block={block} {...place} />;
  }
}
