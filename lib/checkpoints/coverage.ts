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
/** What venv, virtualenv, uv, conda and the packages in them put at an environment's top. */
const IN_ENVIRONMENTS =
  /^(bin|sbin|Scripts|[lL]ib|lib64|libexec|[iI]nclude|share|etc|man|ssl|var|pkgs|shell|condabin|conda-meta|compiler_compat|\w+-conda\w*-linux-gnu|pyvenv\.cfg|CACHEDIR\.TAG|\.gitignore|\.lock|\.DS_Store)$/;

export function hasRebuiltName(name: string): boolean {
  return REBUILT.has(name);
}

/** `python -m venv .` marks a folder of real work too. */
export function isMarkedRebuilt(name: string, names: string[]): boolean {
  if (names.includes(".git")) return false;
  if (names.includes("pyvenv.cfg")) return /env/i.test(name) || ownWorkAmong(name, names).length === 0;
  return names.includes("CACHEDIR.TAG") || names.includes("conda-meta");
}

/** The entries of a rebuilt folder that no build makes, as far as their names tell. */
export function ownWorkAmong(name: string, names: string[]): string[] {
  if (name === "__pycache__") return names.filter((other) => !/\.(py[co]|nb[ic])\b/.test(other));
  const isEnvironment = names.includes("pyvenv.cfg") || names.includes("conda-meta");
  return names.filter((other) => other === ".git" || (isEnvironment && !IN_ENVIRONMENTS.test(other)));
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
  only_copy:
    "It may be the only copy of something that was moved or removed and wasn't saved, so it stays as it is.",
  in_use: "A running program has it open, and wouldn't see it go back. Close that program first.",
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
