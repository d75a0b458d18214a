import type { ComponentType } from "react";
import type { Block } from "@/lib/view/types";

export interface RowProps<B extends Block = Block> {
  block: B;
  root: boolean;
  /** `undefined` for the last block. */
  nextType: Block["type"] | undefined;
  live: boolean;
}

/** Shows a subagent's blocks. It is handed down, because blocks hold cards and cards hold blocks. */
export type BlockList = ComponentType<{ blocks: Block[]; live: boolean }>;
