import type { ReviewedChange } from "@/lib/protocol/changes";

/** The API lists a rename as a deletion and an addition. Here it is one change. */
export function withRenames(changes: ReviewedChange[]): ReviewedChange[] {
  const byPath = new Map(changes.map((change) => [change.path, change]));
  const sources = new Set(changes.map(({ renamed_from }) => renamed_from));
  return changes.flatMap((change) => {
    const source = byPath.get(change.renamed_from ?? "");
    if (!source) return sources.has(change.path) ? [] : change;
    return { ...change, ...change.since_rename, conflict: change.conflict || source.conflict };
  });
}
