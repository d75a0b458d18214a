import { ellipsize } from "@/lib/common/text";
import { LIMITS } from "@/lib/protocol/limits";
import type { Notice, ToolCall } from "@/lib/protocol/messages";
import { BUILT_IN_TOOLS, effectOf } from "../built-in";
import { whyNoCommands, whyRefused } from "../confinement";
import type { Sandbox } from "../sandbox/sandbox";
import type { Confinement, Tool } from "../tool";
import { useBrowser } from "../use-browser";

/** Members get only the servers that are marked as shared. */
export type WhichServers = "all" | "shared";

/** Tools from outside Weft, which can come and go while a task runs. */
export interface ExtraTools {
  current(which: WhichServers): Tool[];
  /** A sentence for each server or tool that should be there and isn't. */
  missing(which: WhichServers): string[];
  /** Catches up with the settings, and with lists that are being read. */
  refresh(): Promise<void>;
}

export const NO_EXTRA_TOOLS: ExtraTools = { current: () => [], missing: () => [], refresh: async () => {} };

/** The tools that a model is offered. */
export class Toolbox {
  constructor(
    readonly extra: ExtraTools,
    private readonly sandbox: Sandbox,
    /** A member's limits, which can change while a task runs. */
    readonly confinement: () => Confinement | undefined = () => undefined,
    private readonly hasBrowser = false,
  ) {}

  list(): Tool[] {
    return this.permitted().slice(0, LIMITS.tools);
  }

  /** Why a call is beyond the limits of the people whom it is made for. */
  whyRefused(call: ToolCall): string | undefined {
    const confinement = this.confinement();
    return confinement && whyRefused(effectOf(call, this.sandbox), confinement, this.sandbox);
  }

  find(name: string): Tool | undefined {
    const isIt = (tool: Tool): boolean => tool.definition.name === name;
    return this.builtIn().find(isIt) ?? this.list().find(isIt);
  }

  /** What is left out, and why. */
  notices(): Notice[] {
    const excess = this.permitted()
      .slice(LIMITS.tools)
      .map((tool) => tool.definition.name);
    const tooMany = `A model takes at most ${LIMITS.tools} tools, so ${excess.length} are left out: ${ellipsize(excess.join(", "), 300)}. Switch others off in Settings.`;
    const isConfined = this.confinement() !== undefined;
    return [
      isConfined && whyNoCommands(this.sandbox),
      ...this.extra.missing(isConfined ? "shared" : "all"),
      excess.length > 0 && tooMany,
    ].flatMap((text) => (text ? { notice: "tools_left_out", text } : []));
  }

  private builtIn(): Tool[] {
    return [...BUILT_IN_TOOLS.values()].filter((tool) => this.hasBrowser || tool !== useBrowser);
  }

  private permitted(): Tool[] {
    const confinement = this.confinement();
    if (!confinement) return [...this.builtIn(), ...this.extra.current("all")];
    const builtIn = this.builtIn().filter((tool) => !whyRefused(tool.effect({}), confinement, this.sandbox));
    return [...builtIn, ...this.extra.current("shared")];
  }
}
