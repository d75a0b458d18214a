import { formatCount } from "@/lib/common/text";
import { Refused } from "@/lib/protocol/errors";
import { LIMITS } from "@/lib/protocol/limits";
import { gapOf } from "./coverage";

const PATHS_IN_MESSAGE = 20;

/** Why an undo or a transfer writes nothing: the code in the API, and the sentence about some paths. */
const REFUSALS = {
  expired: ["expired", () => gapOf(".", "expired").reason],
  unknown_path: ["unknown_path", (named) => `This chat didn't change ${named}.`],
  conflict: [
    "conflict",
    (named) =>
      `Someone else's changes to ${named} clash with this, so nothing was written. With force, they are overwritten.`,
  ],
  clash: [
    "conflict",
    (named) =>
      `The project's changes to ${named} clash with the chat's, so nothing was written. Update the copy, and resolve them there.`,
  ],
  unresolved: [
    "conflict",
    (named) => `An Update left a clash in ${named}, so nothing was written. Resolve it in the copy first.`,
  ],
  just_changed: [
    "conflict",
    (named) => `Someone changed ${named} just now, so nothing was written. Try again.`,
  ],
  blocked: [
    "blocked",
    (named) =>
      `Weft can't save what is at ${named} now, so nothing was written. Make it readable or move it away, and try again with force.`,
  ],
  unsendable: [
    "blocked",
    (named) =>
      `Weft can't read ${named}, or it is over ${LIMITS.checkpointBytes / 2 ** 30} GB, so nothing was written. Move it by hand.`,
  ],
  in_use: [
    "in_use",
    (named) =>
      `A running program has ${named} open, so nothing was written. Close that program, and try again.`,
  ],
  journal_applied: [
    "journal_applied",
    (named) =>
      `SQLite has since moved the changes in ${named} into its database, where no undo can take them back. Nothing was written.`,
  ],
  later_undo: ["later_undo", (named) => `A later undo took ${named} further back. Redo that one first.`],
} satisfies Record<string, [code: string, message: (named: string) => string]>;

export function refusalOf(why: keyof typeof REFUSALS, because: string[] = []): Refused {
  const paths = because.toSorted();
  const more =
    paths.length > PATHS_IN_MESSAGE ? ` and ${formatCount(paths.length - PATHS_IN_MESSAGE)} more` : "";
  const [code, message] = REFUSALS[why];
  const named = paths.slice(0, PATHS_IN_MESSAGE).join(", ") + more;
  return new Refused(why === "unknown_path" ? 400 : 409, code, message(named), { paths });
}
