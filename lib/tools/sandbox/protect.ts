import { lstatSync } from "node:fs";
import { dirname, join } from "node:path";
import { CodedError } from "@/lib/engine/coded-error";
import { type Mount, readOnly, writable } from "./mounts";

/** Each is a mount, and bubblewrap's time grows with their square. */
const MAX_PROTECTED = 500;

/** Whether every path can be mounted: a link would be followed, and an argument must be UTF-8. */
function canProtect(root: string, paths: string[]): boolean {
  return (
    paths.length <= MAX_PROTECTED &&
    paths.every(
      (path) =>
        path.isWellFormed() && !lstatSync(join(root, path), { throwIfNoEntry: false })?.isSymbolicLink(),
    )
  );
}

/** Makes paths in the workspace read-only. The folders above them become mount points, which can't be renamed. */
export function protect(root: string, paths: string[]): Mount[] {
  if (!canProtect(root, paths))
    throw new CodedError(
      "not_undoable",
      'The sandbox can\'t protect all that no checkpoint covers here, so the command did not run unasked. Call it again with access "full", which asks the user.',
    );
  const above = new Set<string>();
  for (const path of paths)
    for (let folder = dirname(path); folder !== "."; folder = dirname(folder)) above.add(folder);
  return [
    ...[...above].map((folder) => writable(join(root, folder))),
    ...paths.map((path) => readOnly(join(root, path))),
  ];
}
