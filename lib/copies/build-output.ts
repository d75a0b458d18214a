import { trackedBelow } from "@/lib/checkpoints/git-index";
import { linesOf, readForMerge } from "@/lib/checkpoints/merge";
import type { Objects } from "@/lib/checkpoints/objects";
import { ancestorsOf, below } from "@/lib/checkpoints/paths";

const USUAL_NAME =
  /^(dist|build|out|obj|coverage|htmlcov|test-results|playwright-report|\.cache|\.coverage|\.eslintcache|.+\.tsbuildinfo)$/;

/**
 * Tells a build's output by a usual name that the project's `.gitignore` has. Every chat that builds or tests
 * writes there, so a clash there is nobody's work to resolve.
 */
export function buildOutputIn(objects: Objects, root: string): (path: string) => boolean {
  const known = new Map<string, Set<string> | undefined>();
  function isIgnored(path: string, name: string): boolean {
    const spellings = [name, name.replace(/^.+\./, "*."), path];
    return ["", ...ancestorsOf(path)].some((folder) =>
      linesOf(objects, readForMerge(objects, root, folder ? `${folder}/.gitignore` : ".gitignore"))?.some(
        (line) => spellings.includes(line.trim().replace(/^(\*\*)?\/|\/\**$/g, "")),
      ),
    );
  }
  /** What git tracks there all the same, if it is such a place. */
  function trackedAt(place: string): Set<string> | undefined {
    const name = place.replace(/.*\//, "");
    if (!known.has(place))
      known.set(
        place,
        USUAL_NAME.test(name) && isIgnored(place, name)
          ? new Set(trackedBelow(below(root, place)))
          : undefined,
      );
    return known.get(place);
  }
  return (path) =>
    [...ancestorsOf(path), path].some(
      (place) => trackedAt(place)?.has(path.slice(place.length + 1)) === false,
    );
}
