import { type Dirent, existsSync } from "node:fs";
import { join } from "node:path";
import { describeError, keepEnds } from "@/lib/common/text";
import { CodedError } from "@/lib/engine/coded-error";
import { LIMITS } from "@/lib/protocol/limits";
import type { SkillInfo } from "@/lib/protocol/resources";
import { listFolder } from "../files/folders";
import { realLocation, Workspace } from "../files/workspace";
import { readText } from "./read-text";
import { parseSkill, type SkillFile } from "./skill-file";

const IN_WORKSPACE = [".agents/skills", ".claude/skills"];
const MAX_SKILLS = 100;
const MANUAL: SkillFile = { problem: "Only the user may invoke it." };

type Invoker = "user" | "model";

export function ownSkillsFolder(dataFolder: string): string {
  return join(dataFolder, "skills");
}

/** The workspace's skills and then the data folder's. Of two with one name, the first is offered. */
export async function findSkills(
  dataFolder: string,
  workspace?: Workspace,
  invoker: Invoker = "user",
): Promise<SkillInfo[]> {
  const found: SkillInfo[] = [];
  for (const parent of workspace ? IN_WORKSPACE : [])
    found.push(...(await skillsIn(join(workspace?.root ?? "", parent), invoker, workspace)));
  found.push(...(await skillsIn(ownSkillsFolder(dataFolder), invoker)));

  const offered = new Map<string, SkillInfo>();
  return found.flatMap((skill) => {
    const first = offered.get(skill.name);
    if (first?.folder === skill.folder) return [];
    if (skill.problem) return skill;
    if (first)
      return { ...skill, problem: `The skill in ${first.folder} has the same name, and goes first.` };
    if (offered.size >= MAX_SKILLS) return { ...skill, problem: `At most ${MAX_SKILLS} skills are offered.` };
    offered.set(skill.name, skill);
    return skill;
  });
}

/** A workspace's links may not lead out of it. Those in the data folder are the person's own. */
async function skillsIn(parent: string, invoker: Invoker, workspace?: Workspace): Promise<SkillInfo[]> {
  if (!existsSync(parent)) return [];
  const list = async (): Promise<Dirent[]> => {
    const real = await realLocation(parent);
    return workspace && !workspace.isGranted(real) ? [] : listFolder(real);
  };
  const entries = await list().catch(() => []);
  const names = entries.flatMap((entry) => (entry.isFile() || entry.name.startsWith(".") ? [] : entry.name));
  const skills: SkillInfo[] = [];
  for (const name of names.sort().slice(0, 2 * MAX_SKILLS)) {
    const folder = await realLocation(join(parent, name)).catch(() => join(parent, name));
    if (workspace && !workspace.isGranted(folder)) continue;
    const read = await readSkill(workspace ?? (await Workspace.open(folder, [])), folder, name);
    const file = invoker === "model" && "isManual" in read && read.isManual ? MANUAL : read;
    const source = workspace ? "workspace" : "data";
    skills.push({
      name,
      folder: workspace?.shown(folder) ?? folder,
      source,
      ...("problem" in file ? { description: "", ...file } : { description: file.description }),
    });
  }
  return skills;
}

async function readSkill(tree: Workspace, folder: string, name: string): Promise<SkillFile> {
  try {
    const text = await readText(tree, join(folder, "SKILL.md"));
    return text === undefined ? { problem: "It has no SKILL.md." } : parseSkill(text, name);
  } catch (error) {
    return { problem: describeError(error) };
  }
}

/** A skill's instructions as the model reads them, or another of its files. */
export async function loadSkill(
  { name, folder, source }: SkillInfo,
  workspace: Workspace,
  file?: string,
): Promise<string> {
  const tree = source === "workspace" ? workspace : await Workspace.open(folder, []);
  if (file) {
    const text = await readText(tree, join(folder, file));
    if (text === undefined) throw new CodedError("not_found", `The skill ${name} has no text file ${file}.`);
    return text;
  }
  const skill = await readSkill(tree, folder, name);
  if ("problem" in skill)
    throw new CodedError("not_found", `The skill ${name} can't be used. ${skill.problem}`);
  const where = `[Its files are in ${folder}. Commands can read and run them there, and use_skill reads one as file.]`;
  return `${keepEnds(skill.body, LIMITS.toolOutputChars - 5000)}\n\n${where}`;
}
