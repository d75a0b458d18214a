import { type Diff, diffOf } from "./diff";
import { type Edit, edited } from "./edit";
import { textOf } from "./encoding";
import { type Page, type PageRequest, pageOf } from "./page";
import { type Rewrite, rewritten } from "./rewrite";

export type Change = ({ type: "edit" } & Edit) | ({ type: "write" } & Rewrite);

export interface Changed {
  bytes: Buffer;
  encoding: string;
  /** The encoding that it had, if that changes. */
  convertsFrom?: string;
}

/** The work on a file's text. Each routine is a pure function, so it can run in a thread of its own. */
export const TEXT_ROUTINES = {
  page: (bytes: Buffer | undefined, request: PageRequest): Page => pageOf(bytes ?? Buffer.alloc(0), request),

  change(bytes: Buffer | undefined, change: Change): Changed {
    const { before: _, ...changed } = apply(bytes, change);
    return changed;
  },

  preview(bytes: Buffer | undefined, change: Change): Diff & Omit<Changed, "bytes"> {
    const { bytes: next, before, encoding, convertsFrom } = apply(bytes, change);
    return { ...diffOf(before, textOf(next, encoding).replace(/^\ufeff/, "")), encoding, convertsFrom };
  },
};

/** The preview and the write both come from this. */
function apply(bytes: Buffer | undefined, change: Change): Changed & { before: string } {
  return change.type === "write" ? rewritten(bytes, change) : edited(bytes ?? Buffer.alloc(0), change);
}
