import type { History, Link, NetChange } from "./history";
import { isCall } from "./history";
import { ancestorsOf } from "./paths";

/**
 * The paths that an undo must leave as they are. After `gzip data.csv` or `mv .git old`, what wasn't saved
 * lives on only in what the commands made, and nothing tells which of their files that is.
 */
export function possibleOnlyCopies(history: History, from: number, changes: NetChange[]): Set<string> {
  const hasLoss = (link: Link): boolean =>
    history
      .recordOf(link)
      ?.gaps.some(({ path, why, changed, grew }) => changed && !grew && why !== "rebuilt" && path !== ".") ??
    false;
  if (!history.links.some((link) => link.position >= from && isCall(link) && hasLoss(link))) return new Set();
  const byCommands = history.changes.filter(({ link }) => link.position >= from && link.kind === "workspace");
  const touched = new Set(byCommands.map(({ path }) => path));
  const withLoss = new Set(byCommands.flatMap(({ link, path }) => (hasLoss(link) ? path : [])));
  // A file that was only renamed or copied is saved under its earlier name.
  const saved = new Set(changes.flatMap(({ before }) => (before?.type === "file" ? before.hash : [])));
  const copies = changes.filter(({ path, before, after }) => {
    if (after?.type === "unsaved") return true;
    if (after?.type !== "file" || saved.has(after.hash) || !touched.has(path)) return false;
    return before?.type !== "file" || (withLoss.has(path) && after.size > before.size);
  });
  // A repository needs its empty folders too.
  const kept = new Set(copies.map(({ path }) => path));
  const made = new Set(changes.flatMap(({ path, before }) => (before ? [] : path)));
  const tops = new Set([...kept].flatMap((path) => ancestorsOf(path).filter((folder) => made.has(folder))));
  for (const { path, before, after } of changes)
    if (!before && after?.type === "folder" && ancestorsOf(path).some((folder) => tops.has(folder)))
      kept.add(path);
  return kept;
}
