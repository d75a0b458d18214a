import { z } from "zod";
import { ASK_USER } from "@/lib/protocol/choices";
import { defineTool, type ToolRun } from "./tool";

/** The question is the call's approval, so by the time that it runs, the answer is stored. */
export const askUser = defineTool({
  name: ASK_USER,
  description: "Asks the user what only they can decide, and waits for the answer.",
  schema: z.object({
    question: z.string().trim().min(1).max(4000),
    options: z.array(z.string().trim().min(1).max(300)).max(10).optional(),
  }),
  effect: () => ({ speaks: "asks" }),
  async *run(_, { answer }): ToolRun {
    yield answer ??
      "[There is no answer, and the user may be away. Decide yourself, and say what you assumed.]";
    return undefined;
  },
});
