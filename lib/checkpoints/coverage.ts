import { formatCount } from "@/lib/common/text";
import type { Gap, GapCode } from "@/lib/protocol/changes";
import { LIMITS } from "@/lib/protocol/limits";

/** Only names that nobody gives to their own work, so not `build`, `dist` or `target`. */
const REBUILT = new Set([
  "node_modules",
  "__pycache__",
  ".next",
  ".nuxt",
  ".svelte-kit",
  ".turbo",
  ".parcel-cache",
  ".gradle",
  ".tox",
  ".mypy_cache",
  ".pytest_cache",
  ".ruff_cache",
]);
const MARKS_OF_REBUILT = ["CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"];

export function hasRebuiltName(name: string): boolean {
  return REBUILT.has(name);
}

export function isMarkedRebuilt(names: string[]): boolean {
  return MARKS_OF_REBUILT.some((mark) => names.includes(mark));
}

/** Some file systems ignore case. */
export function isInGit(path: string): boolean {
  return /(^|\/)\.git(\/|$)/i.test(path);
}

const REASONS: Record<GapCode, string> = {
  git: "It is git's own, and Weft never writes there.",
  rebuilt: "A build or an install makes this folder again.",
  too_large: `It is over ${LIMITS.checkpointFileBytes / 2 ** 20} MB.`,
  unreadable: "The server can't read it.",
  special: "It is a socket, a pipe or a device.",
  private: "It is Weft's own.",
  no_room: "There was no room to save it, on the disk or within WEFT_CHECKPOINT_MB.",
  workspace_too_large: `The workspace holds over ${formatCount(LIMITS.checkpointFiles)} files or ${LIMITS.checkpointBytes / 2 ** 30} GB, so commands get no checkpoints.`,
  home_folder: "The workspace is the home folder or holds it, so commands get no checkpoints.",
  expired:
    "The saved files are gone, as the oldest go when WEFT_CHECKPOINT_MB is reached, so this can't be undone.",
};

export function gapOf(path: string, code: GapCode): Gap {
  return { path, code, reason: REASONS[code] };
}
