import type { CopyInfo } from "@/lib/protocol/copies";
import { plural } from "./format";

/** What a copy holds that its project lacks, in words. Empty if there is nothing. */
export function workIn({ unapplied_files, own_commits }: CopyInfo): string {
  return [
    unapplied_files > 0 && `unapplied changes to ${plural(unapplied_files, "file")}`,
    own_commits > 0 && `${plural(own_commits, "commit")} that the project lacks`,
  ]
    .filter(Boolean)
    .join(", and ");
}

/** Whether any text among a call's arguments has a folder's path: as it is, as in a URL, or from `~`. */
export function namesFolder(value: unknown, folder: string): boolean {
  if (typeof value === "object")
    return Object.entries(value ?? {})
      .flat()
      .some((inner) => namesFolder(inner, folder));
  if (typeof value !== "string") return false;
  // The page doesn't know which of the folders above is the home.
  const fromHome = [...folder.matchAll(/\//g)].map(({ index }) => `~${folder.slice(index)}`);
  return [folder, encodeURI(folder.toWellFormed()), ...fromHome].some((spelling) =>
    value
      .split(spelling)
      .slice(1)
      .some((rest) => !/^[.-]?[\p{L}\p{N}_]/u.test(rest)),
  );
}
