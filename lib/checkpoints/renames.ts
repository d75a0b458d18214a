import { linesOf } from "./merge";
import type { Objects } from "./objects";
import type { Change, PathState } from "./path-states";

/** Past this many pairs, only files with the same contents are matched. */
const COMPARED_PAIRS = 2500;
const COMPARED_BYTES = 256 * 1024;

/** For each added file that is a deleted one under a new name, that deletion. As in git, half of it must have stayed. */
export function findRenames(objects: Objects, changes: Change[]): Map<string, Change> {
  const renames = new Map<string, Change>();
  const deleted = new Set(changes.filter(({ before, after }) => !after && identityOf(before)));
  const added = changes.filter(({ before, after }) => !before && identityOf(after));
  function pair(to: Change, from: Change | undefined): void {
    if (from && !renames.has(to.path) && deleted.delete(from)) renames.set(to.path, from);
  }

  const byIdentity = new Map<string | undefined, Change[]>();
  for (const change of deleted) {
    const identity = identityOf(change.before);
    byIdentity.set(identity, [...(byIdentity.get(identity) ?? []), change]);
  }
  for (const change of added) pair(change, byIdentity.get(identityOf(change.after))?.shift());

  const unmatched = added.filter(({ path }) => !renames.has(path));
  if (deleted.size === 0 || unmatched.length * deleted.size > COMPARED_PAIRS) return renames;
  const linesIn = (state: PathState): Set<string> =>
    new Set(state?.type === "file" && state.size <= COMPARED_BYTES ? linesOf(objects, state) : []);
  const olds = [...deleted].map((from) => ({ from, old: linesIn(from.before) }));
  const scored = unmatched.flatMap((to) => {
    const fresh = [...linesIn(to.after)];
    return olds.map(({ from, old }) => {
      const kept = fresh.filter((line) => old.has(line));
      return { to, from, share: lengthOf(kept) / Math.max(1, lengthOf(fresh), lengthOf([...old])) };
    });
  });
  for (const { to, from, share } of scored.sort((a, b) => b.share - a.share))
    if (share >= 0.5) pair(to, from);
  return renames;
}

/** Empty files are all alike, which says nothing. */
function identityOf(state: PathState): string | undefined {
  return state?.type === "moved"
    ? state.id
    : state?.type === "file" && state.size > 0
      ? state.hash
      : undefined;
}

function lengthOf(lines: string[]): number {
  return lines.reduce((sum, line) => sum + line.length, 0);
}
