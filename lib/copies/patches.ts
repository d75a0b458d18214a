import { lookAt } from "@/lib/checkpoints/look";
import { Objects } from "@/lib/checkpoints/objects";
import { isSame, type Tree } from "@/lib/checkpoints/path-states";
import { ancestorsOf } from "@/lib/checkpoints/paths";
import type { CopyPlace } from "./state";
import { folderNotEntered, HASHING, plain, saving } from "./trees";

// A patch is what a file tool wrote where no scan goes, such as deep in `node_modules`.

export interface Written {
  /** The paths that file tools wrote, each with the record of its first write. */
  written: { path: string; record: string | null }[];
  /** The checkpoints' store, which has those records. */
  shared: string;
}

interface Patches {
  /** What the base gains, so that from now on these paths are followed like any other. */
  followed: Tree;
  /** The project has something else there than the patch began from, such as no package at all. */
  stranded: string[];
}

export function findPatches(objects: Objects, copy: CopyPlace & Written, base: Tree, head: Tree): Patches {
  const patches: Patches = { followed: new Map(), stranded: [] };
  for (const { path, record } of copy.written) {
    if (base.has(path) || head.has(path) || !folderNotEntered(head, path)) continue;
    const own = plain(lookAt(copy.root, [path], HASHING).get(path));
    const project = lookAt(copy.project, [path], saving(objects));
    if (!own || isSame(own, plain(project.get(path)))) continue;
    const began = new Map(
      new Objects(copy.shared).record(record)?.changes.map((change) => [change.path, change.before]),
    );
    const fits =
      began.has(path) &&
      isSame(began.get(path) ?? null, plain(project.get(path))) &&
      ancestorsOf(path).every((folder) => project.get(folder)?.type === "folder" || began.has(folder));
    if (fits) patches.followed.set(path, plain(project.get(path)));
    else patches.stranded.push(path);
  }
  return patches;
}
