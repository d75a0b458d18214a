import { ellipsize } from "@/lib/common/text";
import type { Workspace } from "../files/workspace";
import { lineOf, splitFrontmatter } from "./frontmatter";
import { readText } from "./read-text";
import { entriesOn, isMarkdown, type Library, shelvesOf } from "./shelves";

const MAX_AGENTS = 100;
const PROMPT_CHARS = 40_000;

/** Weft's tools by the names that other agents give theirs. */
const TOOLS_BY_OTHER_NAME = new Map(
  Object.entries({
    read: ["read_file"],
    notebookread: ["read_file"],
    grep: ["search_files"],
    glob: ["search_files"],
    ls: ["search_files"],
    write: ["write_file"],
    edit: ["edit_file"],
    multiedit: ["edit_file"],
    notebookedit: ["edit_file"],
    bash: ["exec_command", "job_output", "stop_job"],
    webfetch: ["web_fetch"],
    websearch: ["web_search"],
    task: ["run_subagent"],
    agent: ["run_subagent"],
    todowrite: ["update_todos"],
    askuserquestion: ["ask_user"],
    skill: ["use_skill"],
  }),
);

/** A kind of subagent, from a file in `.claude/agents`. */
export interface Agent {
  name: string;
  description: string;
  prompt: string;
  /** A model's id, or a word in one, such as `haiku`. */
  model?: string;
  /** Left out if it keeps all of its parent's tools. */
  keeps?(tool: string): boolean;
}

/** Of two with one name, the nearer counts. */
export async function findAgents(library: Library, workspace: Workspace): Promise<Agent[]> {
  const agents = new Map<string, Agent>();
  for (const shelf of await shelvesOf("agents", library, workspace))
    for (const { name, path, tree } of await entriesOn(shelf, isMarkdown)) {
      const agent = parseAgent(
        (await readText(tree, path).catch(() => undefined)) ?? "",
        name.slice(0, -".md".length),
      );
      if (agent && !agents.has(agent.name) && agents.size < MAX_AGENTS) agents.set(agent.name, agent);
    }
  return [...agents.values()];
}

function parseAgent(text: string, fileName: string): Agent | undefined {
  const { fields, body } = splitFrontmatter(text);
  if (!fields) return undefined;
  const [allowed, refused] = [toolsIn(fields.tools), toolsIn(fields.disallowedTools)];
  const isIn = (names: string[], tool: string): boolean =>
    names.some((name) => name === "*" || tool === name || tool.startsWith(`${name}__`));
  return {
    name: ellipsize(lineOf(fields.name) || fileName, 100),
    description: ellipsize(lineOf(fields.description), 400),
    prompt: ellipsize(body, PROMPT_CHARS),
    model: lineOf(fields.model).replace(/^inherit$/, "") || undefined,
    keeps: (allowed ?? refused) && ((tool) => isIn(allowed ?? ["*"], tool) && !isIn(refused ?? [], tool)),
  };
}

/** From a list or a line such as `Read, Bash(git diff:*)`. What stands in parentheses is left to the approvals. */
function toolsIn(field: unknown): string[] | undefined {
  if (!field) return undefined;
  const names =
    String(field)
      .replace(/\(.*?\)/g, "")
      .match(/[\w*-]+/g) ?? [];
  return names.flatMap((name) => TOOLS_BY_OTHER_NAME.get(name.toLowerCase()) ?? name.replace(/__\*$/, ""));
}
