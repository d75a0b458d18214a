import type { Dirent } from "node:fs";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { SkillInfo } from "@/lib/protocol/resources";
import { listFolder } from "../files/folders";
import { isInside, realLocation, Workspace } from "../files/workspace";
import { findRepository } from "../sandbox/repository";

/** Where files for agents lie besides the workspace. */
export interface Library {
  dataFolder: string;
  /** The home folder of the person who runs the server. Members get nothing from it. */
  home?: string;
}

const PLACES = {
  skills: {
    inProject: [".agents/skills", ".claude/skills"],
    inHome: [".agents/skills", ".claude/skills", ".codex/skills", ".config/opencode/skills"],
  },
  commands: { inProject: [".claude/commands"], inHome: [".claude/commands"] },
  agents: { inProject: [".claude/agents"], inHome: [".claude/agents"] },
};
const MAX_DEPTH = 3;
const MAX_ENTRIES = 1000;

/** A folder that holds skills, commands or agents. */
export interface Shelf {
  folder: string;
  source: SkillInfo["source"];
  /** No link may lead out of this. Without it, the folder is the person's own, and so are its links. */
  tree?: Workspace;
}

export function ownSkillsFolder(dataFolder: string): string {
  return join(dataFolder, "skills");
}

export function skillFoldersIn(home: string): string[] {
  return PLACES.skills.inHome.map((place) => join(home, place));
}

/** The nearest first: the workspace, each folder up to its repository's top, the data folder and the home folder. */
export async function shelvesOf(
  kind: keyof typeof PLACES,
  { dataFolder, home }: Library,
  workspace?: Workspace,
): Promise<Shelf[]> {
  const { inProject, inHome } = PLACES[kind];
  const shelves: Shelf[] = [];
  const add = (base: string, tree: Workspace): void =>
    void shelves.push(
      ...inProject.map((place): Shelf => ({ folder: join(base, place), source: "workspace", tree })),
    );
  if (workspace) {
    add(workspace.root, workspace);
    const top = (await findRepository(workspace))?.top ?? workspace.root;
    for (let above = workspace.project.root; above !== top && isInside(above, top); above = dirname(above))
      add(dirname(above), workspace.project.at(top));
  }
  if (kind === "skills") shelves.push({ folder: ownSkillsFolder(dataFolder), source: "data" });
  if (home) shelves.push(...inHome.map((place): Shelf => ({ folder: join(home, place), source: "home" })));
  return shelves.filter(({ folder }) => existsSync(folder));
}

/** Something on a shelf, by its name there and its real path, with the tree through which it is read. */
export interface Entry {
  name: string;
  /** The folders between the shelf and it. */
  below: string[];
  path: string;
  tree: Workspace;
}

/** The entries that `isWanted`, in the folder and in those below it that aren't. */
export async function entriesOn(
  shelf: Shelf,
  isWanted: (path: string, name: string) => boolean,
): Promise<Entry[]> {
  const found: Entry[] = [];
  const queue = [{ folder: shelf.folder, below: [] as string[] }];
  let seen = 0;
  for (const { folder, below } of queue) {
    const list = async (): Promise<Dirent[]> => {
      const real = await realLocation(folder);
      return shelf.tree && !shelf.tree.isGranted(real) ? [] : listFolder(real);
    };
    const children = (await list().catch(() => [])).filter(({ name }) => !/^(\.|node_modules$)/.test(name));
    for (const child of children.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      if (++seen > MAX_ENTRIES) return found;
      const path = await realLocation(join(folder, child.name)).catch(() => join(folder, child.name));
      if (shelf.tree && !shelf.tree.isGranted(path)) continue;
      if (isWanted(path, child.name))
        found.push({
          name: child.name,
          below,
          path,
          tree: shelf.tree ?? (await Workspace.open(child.name.endsWith(".md") ? dirname(path) : path, [])),
        });
      else if (!child.isFile() && below.length + 1 < MAX_DEPTH)
        queue.push({ folder: path, below: [...below, child.name] });
    }
  }
  return found;
}

export const isMarkdown = (_path: string, name: string): boolean =>
  name.endsWith(".md") && name !== "README.md";
