import { setImmediate as nextTurn } from "node:timers/promises";
import { firstFiles } from "@/lib/tools/files/ripgrep";
import type { Workspace } from "@/lib/tools/files/workspace";

const MAX_FILES = 100_000;
const LIST_MS = 3000;
/** One listing serves the keys of one name, and a new file still shows soon. */
const KEEP_MS = 2000;
const RANKED_AT_ONCE = 10_000;
const RESULTS = 20;

/** Finds a workspace's files by a few letters of their path. */
export class FileFinder {
  private readonly listings = new Map<string, Promise<string[]>>();

  async find(workspace: Workspace, typed: string): Promise<string[]> {
    const paths = await this.list(workspace);
    const query = typed.trim().replace(/^\.\//, "").normalize().toLowerCase();
    let best: { path: string; rank: number }[] = [];
    for (let start = 0; start < paths.length; start += RANKED_AT_ONCE) {
      best = paths
        .slice(start, start + RANKED_AT_ONCE)
        .map((path) => ({ path, rank: rankOf(path.normalize().toLowerCase(), query) }))
        .filter(({ rank }) => Number.isFinite(rank))
        .concat(best)
        .sort((a, b) => a.rank - b.rank || (a.path < b.path ? -1 : 1))
        .slice(0, RESULTS);
      await nextTurn();
    }
    return best.map(({ path }) => path);
  }

  private list(workspace: Workspace): Promise<string[]> {
    const { root } = workspace;
    const known = this.listings.get(root);
    if (known) return known;
    const listing = firstFiles(workspace, MAX_FILES, AbortSignal.timeout(LIST_MS)).finally(() =>
      setTimeout(() => this.listings.delete(root), KEEP_MS).unref(),
    );
    this.listings.set(root, listing);
    return listing;
  }
}

/** Lower is better: the start of the name, the name, the path, and then its letters in order. Short paths win a tie. */
function rankOf(path: string, query: string): number {
  const name = path.slice(path.lastIndexOf("/") + 1);
  const kind = name.startsWith(query) ? 0 : name.includes(query) ? 1 : path.includes(query) ? 2 : 3;
  if (kind === 3 && !hasInOrder(path, query)) return Number.POSITIVE_INFINITY;
  const isHidden = path.startsWith(".") && !query.startsWith(".");
  return kind * 10_000 + (isHidden ? 5000 : 0) + (query ? path.length : path.split("/").length);
}

function hasInOrder(text: string, letters: string): boolean {
  let from = 0;
  for (const letter of letters) {
    from = text.indexOf(letter, from) + 1;
    if (from === 0) return false;
  }
  return true;
}
