import { parse } from "yaml";
import { oneLine } from "@/lib/common/text";

const FRONTMATTER = /^---[ \t]*\n([\s\S]*?\n)?---[ \t]*(?:\n|$)/;
const YAML_OPTIONS = { schema: "failsafe", logLevel: "error" } as const;

export interface MarkdownFile {
  /** Left out if it has no frontmatter. */
  fields?: Record<string, unknown>;
  body: string;
}

export function splitFrontmatter(text: string): MarkdownFile {
  const match = FRONTMATTER.exec(text);
  return match
    ? { fields: Object(parseFields(match[1] ?? "")), body: text.slice(match[0].length).trim() }
    : { body: text };
}

/** A field as one line of text, or empty. */
export function lineOf(field: unknown): string {
  return typeof field === "string" ? oneLine(field) : "";
}

/** Other agents take "description: Use when: …" and "argument-hint: [a] [b]", so a field that is no YAML is its text. */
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
  } catch {
    const [, name, text] = /^([\w-]+):(.*)/s.exec(field) ?? [];
    return name ? { [name]: text } : {};
  }
}
