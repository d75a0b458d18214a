import type { Checkpoint, History, NetChange } from "./history";
import { isCall } from "./history";
import { statOf } from "./look";
import type { Change, Tree } from "./path-states";
import { ancestorsOf, below } from "./paths";

/** A file system's clock lags the system's by up to a tick. */
const TICK_MS = 20;

/** Notes the files that a command took from where no checkpoint looks, such as a build's folder or `/tmp`. `mv` keeps a file's time. */
export function markBroughtIn(root: string, changes: Change[], before: Tree, beganAt: number): void {
  let saved: Set<string> | undefined;
  for (const change of changes) {
    const { path, after } = change;
    const stats = after?.type === "file" && !after.linked ? statOf(below(root, path)) : undefined;
    if (after?.type !== "file" || !stats || "type" in stats || stats.mtimeMs >= beganAt - TICK_MS) continue;
    saved ??= new Set([...before.values()].flatMap((entry) => (entry?.type === "file" ? entry.hash : [])));
    const isOlder = stats.birthtimeMs > 0 && stats.birthtimeMs < beganAt - TICK_MS;
    // A file that stayed in its place and was only given an old time has its own earlier state.
    if (!saved.has(after.hash) && !change.before) change.broughtIn = isOlder ? "moved" : "copied";
  }
}

/**
 * The paths that an undo must leave as they are. After `gzip data.csv` or `mv .git old`, what wasn't saved
 * lives on only in what the commands made, and nothing tells which of their files that is.
 */
export function possibleOnlyCopies(history: History, from: number, changes: NetChange[]): Set<string> {
  const hasLoss = (checkpoint: Checkpoint): boolean =>
    history
      .recordOf(checkpoint)
      ?.gaps.some(({ path, why, changed, grew }) => changed && !grew && why !== "rebuilt" && path !== ".") ??
    false;
  const losses = history.checkpoints.filter((checkpoint) => isCall(checkpoint) && hasLoss(checkpoint));
  const byCommands = history.changes.filter(
    ({ checkpoint }) => checkpoint.position >= from && checkpoint.kind === "workspace",
  );
  // What an earlier task moved out of the workspace may have come back as a copy.
  const broughtIn = byCommands.filter(
    ({ broughtIn }) => broughtIn === "moved" || (broughtIn === "copied" && losses.length > 0),
  );
  const hasOwnLoss = losses.some(({ position }) => position >= from);
  if (!hasOwnLoss && broughtIn.length === 0) return new Set();
  const broughtPaths = new Set(broughtIn.map(({ path }) => path));
  // A later command may have renamed or packed one, and then any new file may hold it.
  const present = new Set(changes.flatMap(({ path, after }) => (after ? path : [])));
  const isAnywhere = hasOwnLoss || [...broughtPaths].some((path) => !present.has(path));
  const touched = new Set(byCommands.map(({ path }) => path));
  const withLoss = new Set(byCommands.flatMap(({ checkpoint, path }) => (hasLoss(checkpoint) ? path : [])));
  // A file that was only renamed or copied is saved under its earlier name.
  const saved = new Set(changes.flatMap(({ before }) => (before?.type === "file" ? before.hash : [])));
  const copies = changes.filter(({ path, before, after }) => {
    if (!isAnywhere) return broughtPaths.has(path) && !before;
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
