import { basename } from "node:path";

const LOCK_FILE =
  /^(.+\.(lockb?|lockfile)|.+[-.]lock\.(json|ya?ml)|npm-shrinkwrap\.json|go\.sum|Package\.resolved|requirements.*\.txt)$/;

/** Dependencies are never transferred, so a change to one of these files calls for an install. */
export function isLockFile(path: string): boolean {
  return LOCK_FILE.test(basename(path));
}
