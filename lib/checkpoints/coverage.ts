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
const IN_EVERY_VENV = /^(bin|scripts|lib|lib64|include|share|etc|man|pyvenv\.cfg|\.gitignore|\.lock)$/i;

export function hasRebuiltName(name: string): boolean {
  return REBUILT.has(name);
}

/** `python -m venv .` marks a folder of real work too. */
export function isMarkedRebuilt(name: string, names: string[]): boolean {
  if (names.includes(".git")) return false;
  if (names.includes("pyvenv.cfg"))
    return /env/i.test(name) || names.every((other) => IN_EVERY_VENV.test(other) || other === "CACHEDIR.TAG");
  return names.includes("CACHEDIR.TAG") || names.includes("conda-meta");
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

export function gapOf(path: string, code: GapCode, changed?: true): Gap {
  return { path, code, reason: REASONS[code], changed };
}
