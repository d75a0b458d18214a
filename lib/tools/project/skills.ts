import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { describeError } from "@/lib/common/text";
import { CodedError } from "@/lib/engine/coded-error";
import type { SkillInfo } from "@/lib/protocol/resources";
import type { Workspace } from "../files/workspace";
import { PAGE_CHARS, pageOf } from "../text/page";
import { readText } from "./read-text";
import { entriesOn, isMarkdown, type Library, type Shelf, shelvesOf } from "./shelves";
import { parseCommand, parseSkill, type SkillFile } from "./skill-file";

const MAX_SKILLS = 400;

/** A skill or a command, with what it takes to load it. */
export interface Skill {
  info: SkillInfo;
  /** The name of its folder or file, which invokes it too. */
  alias: string;
  body: string;
  /** Only the user may invoke it. */
  isManual: boolean;
  folder: string;
  tree: Workspace;
}

/** Skills, and then commands. Of two with one name, the first is offered. */
export async function findSkills(library: Library, workspace?: Workspace): Promise<Skill[]> {
  const found: Skill[] = [];
  for (const kind of ["skills", "commands"] as const)
    for (const shelf of await shelvesOf(kind, library, workspace))
      found.push(...(await skillsOn(shelf, kind === "commands", workspace)));

  const offered = new Map<string, Skill>();
  return found.flatMap((skill) => {
    const { name, problem } = skill.info;
    const first = offered.get(name);
    const refused = (why: string): Skill => ({ ...skill, info: { ...skill.info, problem: why } });
    if (first?.folder === skill.folder) return [];
    if (problem) return skill;
    if (first) return refused(`The skill in ${first.info.folder} has the same name, and goes first.`);
    if (offered.size >= MAX_SKILLS) return refused(`At most ${MAX_SKILLS} skills are offered.`);
    offered.set(name, skill);
    return skill;
  });
}

async function skillsOn(
  shelf: Shelf,
  areCommands: boolean,
  workspace: Workspace | undefined,
): Promise<Skill[]> {
  const skills: Skill[] = [];
  for (const { name, below, path, tree } of await entriesOn(
    shelf,
    areCommands ? isMarkdown : (folder) => existsSync(skillFileIn(folder)),
  )) {
    const [alias, folder] = areCommands ? [name.slice(0, -".md".length), dirname(path)] : [name, path];
    const file = await readText(tree, areCommands ? path : skillFileIn(path)).then(
      (text = ""): SkillFile =>
        areCommands ? parseCommand(text, [...below, alias].join(":")) : parseSkill(text, alias),
      (error: unknown) => ({ problem: describeError(error) }),
    );
    const {
      body = "",
      isManual = false,
      ...named
    } = "problem" in file ? { ...file, name: alias, description: "", body: "", isManual: false } : file;
    const info = {
      ...named,
      folder: workspace?.shown(folder) ?? folder,
      source: shelf.source,
      ...(areCommands && { is_command: true as const }),
    };
    skills.push({ info, alias, body, isManual, folder, tree });
  }
  return skills;
}

/** The one that can be used, if there is one of that name, or else one that says why not. */
export function skillNamed(skills: Skill[], name: string): Skill | undefined {
  const named = [
    ...skills.filter(({ info }) => info.name === name),
    ...skills.filter(({ alias }) => alias === name),
  ];
  return named.find(({ info }) => !info.problem) ?? named[0];
}

export interface SkillRequest {
  /** Another of its files. */
  file?: string;
  offset?: number;
  /** What the user typed after its name. */
  typed?: string;
}

/** A skill's instructions as the model reads them, or another of its files, as far as one output holds them. */
export async function loadSkill(
  { info, body, folder, tree }: Skill,
  { file, offset, typed }: SkillRequest,
): Promise<string> {
  const whole = file
    ? await readText(tree, join(folder, file))
    : typed === undefined
      ? body
      : withArguments(body, typed, info.is_command);
  if (whole === undefined)
    throw new CodedError("not_found", `The skill ${info.name} has no text file ${file}.`);
  if (info.is_command && typed !== undefined) return whole;
  const request = {
    file_path: file ?? info.name,
    first: offset || 1,
    limit: whole.length + 1,
    encoding: "utf-8",
    maxChars: PAGE_CHARS - 2000,
  };
  const { text, note } = pageOf(Buffer.from(whole), request);
  const where =
    !file &&
    `[Its files are in ${info.folder}. Commands can read and run them there, and use_skill reads one as file.]`;
  return [text, note.replace("Go on with", "Go on with use_skill and"), where].filter(Boolean).join("\n\n");
}

function skillFileIn(folder: string): string {
  return join(folder, existsSync(join(folder, "skill.md")) ? "skill.md" : "SKILL.md");
}

/** Older files count `$1` from one, and newer ones from `$0`. A number that no word was typed for stays, as in a price. */
function withArguments(body: string, typed: string, isCommand = false): string {
  // In a skill, `$1` is more likely a part of a script.
  if (!isCommand) return body.replaceAll("$ARGUMENTS", () => typed);
  const words = [...typed.matchAll(/"([^"]*)"|\S+/g)].map(([word, quoted]) => quoted ?? word);
  const first = /\$0\b|\$ARGUMENTS\[/.test(body) ? 0 : 1;
  return body.replace(
    /\$ARGUMENTS(?:\[(\d)\])?|\$(\d)(?![.,]?\d)/g,
    (whole, index?: string, position: string | undefined = index) =>
      position === undefined ? typed : (words[Number(position) - first] ?? whole),
  );
}
