import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { CodedError } from "@/lib/engine/coded-error";
import { type Mount, readOnly, writable } from "./mounts";
import type { OpenMounts } from "./open-mounts";

/** Each is a mount, and bubblewrap's time grows with their square. */
const MAX_PROTECTED = 500;

/** Makes paths in the workspace read-only. The folders above them become mount points, which can't be renamed. */
export function protect(root: string, paths: string[], opened: OpenMounts, canBindOpen: boolean): Mount[] {
  const present = paths.filter((path) => !path.isWellFormed() || existsSync(join(root, path)));
  const above = new Set<string>();
  for (const path of present)
    for (let folder = dirname(path); folder !== "."; folder = dirname(folder)) above.add(folder);
  const mountOf = (path: string): Mount => {
    const byPath = above.has(path) ? writable(join(root, path)) : readOnly(join(root, path));
    const checked = opened.replace(byPath);
    return canBindOpen ? checked : byPath;
  };
  try {
    if (present.length > MAX_PROTECTED) throw new Error("There are too many paths.");
    return [...above, ...present].map(mountOf);
  } catch {
    throw new CodedError(
      "not_undoable",
      'The sandbox can\'t protect all that no checkpoint covers here, so the command did not run unasked. Call it again with access "full", which asks the user.',
    );
  }
}
