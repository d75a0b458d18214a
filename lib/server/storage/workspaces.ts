import { realpath, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { unquoted } from "@/lib/common/text";
import { type CopyPlace, readState, rootOfCopy } from "@/lib/copies/state";
import { Refused } from "@/lib/protocol/errors";
import type { WantedWorkspace } from "@/lib/store/sessions/workspaces";
import { isInside, realLocation, Workspace } from "@/lib/tools/files/workspace";
import { type Config, expandPath } from "../config/config";

/** For a copy, that of its project. Weft's own folders aren't stored by path, so chats survive a move of the data folder. */
export function workspacePath(config: Config, workspace: WantedWorkspace): string {
  return workspace.source !== "made"
    ? workspace.project_path
    : join(config.WEFT_DATA_DIR, "workspaces", workspace.id);
}

/** The folder that holds a chat's copy, and the copy in it. */
export function copyPaths(
  { WEFT_DATA_DIR }: Config,
  { id, project_path }: { id: string; project_path: string },
): { folder: string; root: string } {
  const folder = join(WEFT_DATA_DIR, "workspaces", id);
  return { folder, root: rootOfCopy(folder, project_path) };
}

/** Holds copies that are still being made, and throwaway ones. */
export function draftsFolder({ WEFT_DATA_DIR }: Pick<Config, "WEFT_DATA_DIR">): string {
  return join(WEFT_DATA_DIR, "workspaces", ".drafts");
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
  return [checkpointFolder, scratchFolder, draftsFolder].map((folderIn) => folderIn({ WEFT_DATA_DIR }));
}

const secretsOf = new WeakMap<Config, string[]>();

/** A chat whose copy isn't there sees its project, under the path that the copy will have for it. */
export async function openWorkspace(
  { config, sandbox }: { config: Config; sandbox: { active: boolean } },
  workspace: WantedWorkspace,
): Promise<Workspace> {
  const opened = await openFolder(config, workspacePath(config, workspace));
  if (workspace.source !== "copy") return opened;
  const place = await placeOfCopy(config, workspace, opened);
  const shownAt = sandbox.active ? place.project : place.root;
  return readState(place).status === "ready"
    ? opened.copiedTo(place.root, shownAt)
    : opened.at(opened.root, { project: opened.root, shownAt });
}

export async function placeOfCopy(
  config: Config,
  workspace: { id: string; project_path: string },
  { root: project, hidden }: Workspace,
): Promise<CopyPlace> {
  const folder = await realLocation(copyPaths(config, workspace).folder);
  return { folder, root: rootOfCopy(folder, workspace.project_path), project, hidden };
}

async function openFolder(config: Config, path: string): Promise<Workspace> {
  const secrets = secretsOf.get(config) ?? [
    await realLocation(config.WEFT_DATA_DIR),
    await realLocation(config.envFile),
  ];
  secretsOf.set(config, secrets);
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
