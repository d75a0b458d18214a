import { z } from "zod";
import { PROPOSE_PLAN } from "@/lib/protocol/choices";
import { LIMITS } from "@/lib/protocol/limits";
import { describeMode } from "./mode-notes";
import { defineTool, type ToolRun } from "./tool";

/** The plan is the call's approval, so by the time that it runs, the mode has changed and any edit is stored. */
export const proposePlan = defineTool({
  name: PROPOSE_PLAN,
  description: "Shows the user your plan, in Markdown, and waits. Once they accept it, you carry it out.",
  schema: z.object({ plan: z.string().trim().min(1).max(LIMITS.planChars) }),
  effect: () => ({ speaks: "asks" }),
  async *run({ plan }, { answer = plan, mode }): ToolRun {
    const edited = answer === plan ? "" : ` They edited it, so follow this version:\n\n${answer}`;
    yield `The user accepted the plan. Carry it out. ${mode ? describeMode(mode) : ""}${edited}`;
    return { status: "completed", plan: answer };
  },
});
