import { realpath, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { unquoted } from "@/lib/common/text";
import { Refused } from "@/lib/protocol/errors";
import type { WantedWorkspace } from "@/lib/store/sessions/workspaces";
import { isInside, realLocation, Workspace } from "@/lib/tools/files/workspace";
import { type Config, expandPath } from "../config/config";

/** Weft's own folders aren't stored by path, so chats survive a move of the data folder. */
export function workspacePath(config: Config, workspace: WantedWorkspace): string {
  return workspace.source === "chosen"
    ? workspace.project_path
    : join(config.WEFT_DATA_DIR, "workspaces", workspace.id);
}

/** Inside `workspaces`, which instances share. */
export function checkpointFolder({ WEFT_DATA_DIR }: Pick<Config, "WEFT_DATA_DIR">): string {
  return join(WEFT_DATA_DIR, "workspaces", ".checkpoints");
}

/** Holds each chat's `/tmp`. It too lies where every instance sees it. */
export function scratchFolder({ WEFT_DATA_DIR }: Pick<Config, "WEFT_DATA_DIR">): string {
  return join(WEFT_DATA_DIR, "workspaces", ".tmp");
}

/** What lies beside the workspaces that Weft made, and is no workspace. */
function privateFolders(WEFT_DATA_DIR: string): string[] {
  return [checkpointFolder({ WEFT_DATA_DIR }), scratchFolder({ WEFT_DATA_DIR })];
}

const secretsOf = new WeakMap<Config, string[]>();

export async function openWorkspace(config: Config, workspace: WantedWorkspace): Promise<Workspace> {
  const secrets = secretsOf.get(config) ?? [
    await realLocation(config.WEFT_DATA_DIR),
    await realLocation(config.envFile),
  ];
  secretsOf.set(config, secrets);
  const path = workspacePath(config, workspace);
  // The data folder hides these from every workspace but one that lies between the two.
  const between = privateFolders(secrets[0] ?? "").filter((folder) => path === dirname(folder));
  return Workspace.open(path, [...secrets, ...between]);
}

function invalidWorkspace(typed: string, why: string): Refused {
  return new Refused(400, "invalid_workspace", `The workspace ${JSON.stringify(typed)} ${why}.`);
}

/** A path as a person typed or pasted it, without a look at the disk. */
export function absolutePath(typed: string): string {
  const cleaned = unquoted(typed.trim());
  if (!/^(~|[\\/]|[a-z]:)/i.test(cleaned)) throw invalidWorkspace(typed, "must be an absolute path");
  return expandPath(cleaned);
}

/** The real path of such a folder. */
export async function chosenFolder(config: Config, typed: string): Promise<string> {
  const refuse = (why: string): Refused => invalidWorkspace(typed, why);
  const real = await realpath(absolutePath(typed)).catch(() => undefined);
  if (!real) throw refuse("doesn't exist");
  if (!(await stat(real)).isDirectory()) throw refuse("isn't a folder");
  const dataDir = await realpath(config.WEFT_DATA_DIR);
  const isPrivate = isInside(real, dataDir) && !isInside(real, join(dataDir, "workspaces"));
  if (isPrivate || privateFolders(dataDir).some((folder) => isInside(real, folder)))
    throw refuse("is part of Weft's own data folder");
  return real;
}
