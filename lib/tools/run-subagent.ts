import { RUN_SUBAGENT, subagentArguments } from "@/lib/engine/subagent";
import { defineTool } from "./tool";

export const runSubagent = defineTool({
  name: RUN_SUBAGENT,
  description:
    "Gives a self-contained task to a subagent that has your tools and workspace but not your context. Its final message is the result. Several can run at once.",
  schema: subagentArguments,
  // Each call of the subagent is decided on its own.
  effect: () => ({}),
  run(): never {
    throw new Error("The engine runs subagents itself.");
  },
});
