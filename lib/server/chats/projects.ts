import type { Dirent } from "node:fs";
import { realpath, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { FolderListing, Project, SkillInfo } from "@/lib/protocol/resources";
import type { Person } from "@/lib/store/people/users";
import { recentProjects } from "@/lib/store/sessions/workspaces";
import { listFolder } from "@/lib/tools/files/folders";
import type { Workspace } from "@/lib/tools/files/workspace";
import { findSkills } from "@/lib/tools/project/skills";
import { branchOf } from "@/lib/tools/sandbox/repository";
import { libraryOf } from "../config/library";
import type { Access } from "../people/access";
import type { Services } from "../services";
import { FileFinder } from "./file-finder";
import { MAX_ENTRIES, refuse } from "./files";

const RECENT_PROJECTS = 12;

/** The folders that chats work in, and those to choose from. */
export class Projects {
  private readonly finder = new FileFinder();

  constructor(
    private readonly services: Services,
    private readonly access: Access,
  ) {}

  /** Without those whose folder is gone, or no longer theirs. */
  async recent(person: Person): Promise<Project[]> {
    const paths = await recentProjects(this.services.db, person.id, RECENT_PROJECTS);
    const describe = async (path: string): Promise<Project> =>
      this.describe(await this.access.folderFor(person, path));
    return (await Promise.all(paths.map((path) => describe(path).catch(() => [])))).flat();
  }

  async describe(workspace: Workspace): Promise<Project> {
    return { path: workspace.project.root, branch: await branchOf(workspace) };
  }

  async findFiles(workspace: Workspace, q: string): Promise<string[]> {
    await workspace.requireRoot();
    return this.finder.find(workspace, q);
  }

  /** Without a workspace, only those of the data folder and the home folder. */
  async skills({ role }: Person, workspace?: Workspace): Promise<SkillInfo[]> {
    const library = libraryOf(this.services.config, { isForMember: role !== "admin" });
    return (await findSkills(library, workspace)).map(({ info }) => info);
  }

  /** Hidden folders show only for a prefix that asks for them. */
  async folders(person: Person, typed: string, prefix: string): Promise<FolderListing> {
    if (person.role !== "admin" && /^~\/?$/.test(typed))
      return { path: "~", parent: null, folders: person.folders.map((path) => ({ name: path, path })) };
    const workspace = await this.access.folderFor(person, typed);
    const path = workspace.root;
    const children = await listFolder(path).catch(refuse("folder"));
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
      else if (await leadsToFolder(workspace, folder.path)) folders.push({ ...folder, linked: true });
    }
    const repository = await this.services.sandbox.enclosingRepository(workspace);
    const parent = dirname(path) !== path && workspace.isGranted(dirname(path)) ? dirname(path) : null;
    return { path, parent, folders, repository };
  }
}

async function leadsToFolder(workspace: Workspace, link: string): Promise<boolean> {
  const real = await realpath(link).catch(() => undefined);
  return real !== undefined && workspace.isGranted(real) && (await stat(real)).isDirectory();
}
