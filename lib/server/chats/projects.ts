import type { Dirent } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { FolderListing, Project, SkillInfo } from "@/lib/protocol/resources";
import { recentWorkspaces } from "@/lib/store/sessions/list";
import { readSession } from "@/lib/store/sessions/sessions";
import type { Workspace } from "@/lib/tools/files/workspace";
import { findSkills } from "@/lib/tools/project/skills";
import { branchOf } from "@/lib/tools/sandbox/repository";
import type { Services } from "../services";
import { chosenFolder, openWorkspace } from "../storage/workspaces";
import { FileFinder } from "./file-finder";
import { MAX_ENTRIES, refuse } from "./files";

const RECENT_PROJECTS = 12;

/** A chat's workspace, or a folder that a person is about to choose. */
export type Folder = { sessionId: string } | { path: string };

/** The folders that chats work in, and those to choose from. */
export class Projects {
  private readonly finder = new FileFinder();

  constructor(private readonly services: Services) {}

  /** Without those whose folder is gone. */
  async recent(): Promise<Project[]> {
    const paths = await recentWorkspaces(this.services.db, RECENT_PROJECTS);
    const projects = await Promise.all(paths.map((path) => this.describe({ path }).catch(() => [])));
    return projects.flat();
  }

  async describe(folder: Folder): Promise<Project> {
    const workspace = await this.open(folder);
    return { path: workspace.root, branch: await branchOf(workspace) };
  }

  async findFiles(folder: Folder, q: string): Promise<string[]> {
    const workspace = await this.open(folder);
    await workspace.requireRoot();
    return this.finder.find(workspace, q);
  }

  /** Without a folder, only those of the data folder. */
  async skills(folder?: Folder): Promise<SkillInfo[]> {
    return findSkills(this.services.config.WEFT_DATA_DIR, folder && (await this.open(folder)));
  }

  /** Hidden folders show only for a prefix that asks for them. */
  async folders(typed: string, prefix: string): Promise<FolderListing> {
    const workspace = await this.open({ path: typed });
    const path = workspace.root;
    const children = await readdir(path, { withFileTypes: true }).catch(refuse("folder"));
    const isWanted = ({ name }: Dirent): boolean =>
      prefix ? name.toLowerCase().startsWith(prefix.toLowerCase()) : !name.startsWith(".");
    const candidates = children
      .filter((child) => (child.isDirectory() || child.isSymbolicLink()) && isWanted(child))
      .sort((a, b) => a.name.localeCompare(b.name))
      .slice(0, MAX_ENTRIES);
    const folders: FolderListing["folders"] = [];
    for (const child of candidates) {
      const folder = { name: child.name, path: join(path, child.name) };
      if (child.isDirectory()) folders.push(folder);
      else if ((await stat(folder.path).catch(() => undefined))?.isDirectory())
        folders.push({ ...folder, linked: true });
    }
    const repository = await this.services.sandbox.enclosingRepository(workspace);
    return { path, parent: dirname(path) === path ? null : dirname(path), folders, repository };
  }

  private async open(folder: Folder): Promise<Workspace> {
    const { config, db } = this.services;
    return openWorkspace(
      config,
      "path" in folder
        ? { workspace: await chosenFolder(config, folder.path), workspace_id: "" }
        : await readSession(db, folder.sessionId),
    );
  }
}
