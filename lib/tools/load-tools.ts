import { z } from "zod";
import { defineTool, type ToolRun } from "./tool";

export const loadTools = defineTool({
  name: "load_tools",
  description: "Loads tools that the system prompt lists by name. You can call them from your next turn on.",
  schema: z.object({ names: z.array(z.string()).min(1).max(20) }),
  effect: () => ({ speaks: "tells" }),
  async *run({ names }, { loadTools: load }): ToolRun {
    load?.(names);
    yield `Loaded ${names.join(", ")}.`;
    return undefined;
  },
});
