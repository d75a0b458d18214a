import { CodedError } from "@/lib/engine/coded-error";
import type { Environment } from "@/lib/engine/ports";
import { LIMITS } from "@/lib/protocol/limits";
import type { SessionMeta, ToolDefinition } from "@/lib/protocol/messages";
import type { ModelChoice } from "@/lib/protocol/resources";
import type { Workspace } from "../files/workspace";
import { loadTools } from "../load-tools";
import { didYouMean } from "../near-miss";
import { findAgents } from "../project/agents";
import { findSkills } from "../project/skills";
import { proposePlan } from "../propose-plan";
import type { Sandbox } from "../sandbox/sandbox";
import { buildSystemPrompt } from "../system-prompt";
import type { Chat, Tool } from "../tool";
import { useSkill } from "../use-skill";
import type { Toolbox } from "./toolbox";

export interface BriefingParts {
  basePrompt: string;
  sandbox: Sandbox;
  chat: Pick<Chat, "library">;
  toolbox: Toolbox;
  /** The model that a kind of subagent names, if it can have that. */
  findModel?(wanted: string): ModelChoice | undefined;
}

const nameOf = ({ definition }: Tool): string => definition.name;

/** What each session of a task is told before its first prompt: the system prompt and the tools. */
export class Briefing {
  private described: Tool[];
  /** By subagent, the tools that were loaded in this task. */
  private readonly loaded = new Map<string | undefined, Set<string>>();

  constructor(
    private readonly parts: BriefingParts,
    private readonly workspace: () => Workspace,
  ) {
    this.described = this.allTools();
  }

  async describe(known: ToolDefinition[] = []): ReturnType<Environment["describe"]> {
    const { basePrompt, sandbox, chat, toolbox } = this.parts;
    const [workspace, library, loadable] = [this.workspace(), chat.library(), toolbox.loadable()];
    const listed = toolbox.list();
    this.described = [...listed, ...loadable];
    const skills = await findSkills(library, workspace);
    const hasSkills = skills.some(({ info }) => !info.problem && !info.is_command);
    const kept = known.flatMap(({ name }) => loadable.find((tool) => nameOf(tool) === name) ?? []);
    const tools = [...listed.filter((tool) => hasSkills || tool !== useSkill), ...kept].slice(
      0,
      LIMITS.tools,
    );
    this.loaded.set(undefined, new Set(kept.map(nameOf)));
    const offer = { tools: [...listed, ...loadable], skills, loadable: loadable.map(nameOf) };
    return {
      system_prompt: await buildSystemPrompt(basePrompt, { workspace, sandbox, library }, offer),
      tools: tools.map(({ definition }) => definition),
      workspace: workspace.shownRoot,
    };
  }

  toolsChanged(): boolean {
    const now = this.allTools();
    return now.length !== this.described.length || now.some((tool, index) => tool !== this.described[index]);
  }

  load(subagentId: string | undefined, names: string[]): void {
    const { toolbox } = this.parts;
    const loadable = toolbox.loadable().map(nameOf);
    const unknown = names.find((name) => !loadable.includes(name));
    if (unknown)
      throw new CodedError(
        "unknown_tool",
        `There is no tool ${JSON.stringify(unknown)} to load.${didYouMean(unknown, loadable)}`,
      );
    const all = new Set([...(this.loaded.get(subagentId) ?? this.loaded.get(undefined) ?? []), ...names]);
    if (toolbox.list().length + all.size > LIMITS.tools)
      throw new CodedError(
        "tool_failed",
        `A model takes at most ${LIMITS.tools} tools, so no more can be loaded.`,
      );
    this.loaded.set(subagentId, all);
  }

  loadedBy(subagentId: string | undefined): ToolDefinition[] {
    const names = this.loaded.get(subagentId);
    return names?.size
      ? this.parts.toolbox
          .loadable()
          .flatMap(({ definition }) => (names.has(definition.name) ? definition : []))
      : [];
  }

  /** A kind's file can only take tools away, so one that does loses the means to load others. */
  async describeSubagent(inherited: SessionMeta, name: string | undefined): Promise<Partial<SessionMeta>> {
    const { chat, toolbox, findModel } = this.parts;
    const tools = inherited.tools.filter((tool) => tool.name !== nameOf(proposePlan));
    if (!name) return { tools };
    const agents = await findAgents(chat.library(), this.workspace());
    const agent = agents.find((known) => known.name === name);
    if (!agent) {
      const kinds =
        agents.length > 0
          ? `The kinds are: ${agents.map((known) => known.name).join(", ")}.`
          : "There are none, so leave agent out.";
      throw new Error(`There is no kind of subagent ${JSON.stringify(name)}. ${kinds}`);
    }
    const { prompt, keeps } = agent;
    const mayLoad = tools.some((tool) => tool.name === nameOf(loadTools));
    const loadable = mayLoad ? toolbox.loadable().map(({ definition }) => definition) : [];
    const reachable = [...new Map([...tools, ...loadable].map((tool) => [tool.name, tool])).values()];
    const model = agent.model && findModel?.(agent.model);
    return {
      system_prompt: `${inherited.system_prompt}\n\nYou work as ${name}, with these instructions:\n\n${prompt}`,
      tools: keeps
        ? reachable
            .filter((tool) => tool.name !== nameOf(loadTools) && keeps(tool.name))
            .slice(0, LIMITS.tools)
        : tools,
      ...model,
      agent: { name, ...((model || inherited.agent?.has_own_model) && { has_own_model: true }) },
    };
  }

  private allTools(): Tool[] {
    return [...this.parts.toolbox.list(), ...this.parts.toolbox.loadable()];
  }
}
