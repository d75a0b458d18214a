import { parse } from "yaml";
import { describeError, ellipsize } from "@/lib/common/text";

const FRONTMATTER = /^---[ \t]*\n([\s\S]*?\n)?---[ \t]*(?:\n|$)/;
const NAME = /^[\p{Ll}\p{Lo}\p{Nd}]+(-[\p{Ll}\p{Lo}\p{Nd}]+)*$/u;
const NAME_CHARS = 64;
const DESCRIPTION_CHARS = 1024;
const YAML_OPTIONS = { schema: "failsafe", logLevel: "error" } as const;

export type SkillFile = { description: string; body: string; isManual: boolean } | { problem: string };

/** Reads the text of a `SKILL.md` by the Agent Skills specification. */
export function parseSkill(text: string, folderName: string): SkillFile {
  const match = FRONTMATTER.exec(text);
  if (!match) return { problem: "SKILL.md must start with frontmatter between two lines of ---." };
  let fields: Record<string, unknown>;
  try {
    fields = Object(parseFields(match[1] ?? ""));
  } catch (error) {
    return { problem: `Its frontmatter isn't valid YAML: ${describeError(error).split("\n")[0]}` };
  }
  const { name, description } = fields;
  if (typeof name !== "string" || !name) return { problem: "Its frontmatter has no name." };
  if (!NAME.test(name.normalize()) || name.length > NAME_CHARS)
    return {
      problem: `Its name must be at most ${NAME_CHARS} lowercase letters and digits, with single hyphens between.`,
    };
  if (name.normalize() !== folderName.normalize())
    return { problem: `Its name, ${name}, differs from its folder's.` };
  if (typeof description !== "string" || !description.trim())
    return { problem: "Its frontmatter has no description." };
  return {
    description: ellipsize(description.replace(/\s+/g, " ").trim(), DESCRIPTION_CHARS),
    body: text.slice(match[0].length).trim(),
    isManual: /^true$/i.test(String(fields["disable-model-invocation"])),
  };
}

/** Other agents take "description: Use when: …" and "argument-hint: [a] [b]", so only a bad name counts. */
function parseFields(yaml: string): unknown {
  try {
    return parse(yaml, YAML_OPTIONS);
  } catch {
    return Object.assign({}, ...yaml.split(/^(?=[\w-]+:)/m).map(parseField));
  }
}

function parseField(field: string): object {
  try {
    return { ...parse(field, YAML_OPTIONS) };
  } catch (error) {
    if (field.startsWith("name:")) throw error;
    const [, description] = /^description:(.*)/s.exec(field) ?? [];
    return description ? { description } : {};
  }
}
