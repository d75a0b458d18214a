import { ellipsize } from "@/lib/common/text";
import { LIMITS } from "@/lib/protocol/limits";
import type { Notice } from "@/lib/protocol/messages";
import { BUILT_IN_TOOLS } from "../built-in";
import type { Tool } from "../tool";

/** Tools from outside Weft, which can come and go while a task runs. */
export interface ExtraTools {
  current(): Tool[];
  /** A sentence for each server or tool that should be there and isn't. */
  missing(): string[];
  /** Catches up with the settings, and with lists that are being read. */
  refresh(): Promise<void>;
}

export const NO_EXTRA_TOOLS: ExtraTools = { current: () => [], missing: () => [], refresh: async () => {} };

/** The tools that a model is offered. */
export class Toolbox {
  constructor(readonly extra: ExtraTools) {}

  list(): Tool[] {
    return [...BUILT_IN_TOOLS.values(), ...this.extra.current()].slice(0, LIMITS.tools);
  }

  find(name: string): Tool | undefined {
    return BUILT_IN_TOOLS.get(name) ?? this.list().find((tool) => tool.definition.name === name);
  }

  /** What is left out, and why. */
  notices(): Notice[] {
    const excess = this.extra
      .current()
      .slice(LIMITS.tools - BUILT_IN_TOOLS.size)
      .map((tool) => tool.definition.name);
    const tooMany = `A model takes at most ${LIMITS.tools} tools, so ${excess.length} are left out: ${ellipsize(excess.join(", "), 300)}. Switch others off in Settings.`;
    return [...this.extra.missing(), ...(excess.length > 0 ? [tooMany] : [])].map((text) => ({
      notice: "tools_left_out",
      text,
    }));
  }
}
