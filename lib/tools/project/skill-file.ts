import { ellipsize } from "@/lib/common/text";
import { lineOf, splitFrontmatter } from "./frontmatter";

const NAME = /^[\p{L}\p{N}][\p{L}\p{N}\p{M}_.:-]{0,199}$/u;
const DESCRIPTION_CHARS = 1024;

export type SkillFile =
  { name: string; description: string; body: string; isManual: boolean } | { problem: string };

/** Reads the text of a `SKILL.md`. Without a name that can be typed after `/`, it goes by its folder's. */
export function parseSkill(text: string, folderName: string): SkillFile {
  const { fields, body } = splitFrontmatter(text);
  if (!fields) return { problem: "SKILL.md must start with frontmatter between two lines of ---." };
  const description = lineOf(fields.description);
  if (!description) return { problem: "Its frontmatter has no description." };
  return {
    name: NAME.test(lineOf(fields.name)) ? lineOf(fields.name) : folderName,
    description: ellipsize(description, DESCRIPTION_CHARS),
    body,
    isManual: /^true$/i.test(String(fields["disable-model-invocation"])),
  };
}

/** A command is a prompt in a file of its name, which only the user invokes. */
export function parseCommand(text: string, name: string): SkillFile {
  const { fields, body } = splitFrontmatter(text);
  if (!body) return { problem: "It is empty." };
  return {
    name,
    description: ellipsize(lineOf(fields?.description) || lineOf(body.split("\n")[0]), 200),
    body,
    isManual: true,
  };
}
