import { z } from "zod";
import { CodedError } from "@/lib/engine/coded-error";
import { didYouMean } from "./near-miss";
import { findSkills, loadSkill } from "./project/skills";
import { defineTool, type ToolRun } from "./tool";

export const useSkill = defineTool({
  name: "use_skill",
  description: "Loads a skill that the system prompt lists.",
  schema: z.object({
    name: z.string().min(1),
    file: z.string().optional().describe("Another file of the skill"),
  }),
  effect: () => ({}),
  async *run({ name, file }, { workspace, chat }): ToolRun {
    // A skill that the user has invoked may send the model to its other files.
    const skills = await findSkills(chat.dataFolder, workspace, file ? "user" : "model");
    const named = skills.filter((skill) => skill.name === name);
    const skill = named.find(({ problem }) => !problem);
    if (!skill) {
      const names = skills.flatMap((other) => (other.problem ? [] : other.name));
      const hint =
        names.length > 0
          ? `${didYouMean(name, names)} The skills are: ${names.join(", ")}.`
          : " None is set up.";
      const message = named[0]
        ? `The skill ${name} can't be used. ${named[0].problem}`
        : `There is no skill ${JSON.stringify(name)}.${hint}`;
      throw new CodedError("not_found", message);
    }
    yield await loadSkill(skill, workspace, file);
    return undefined;
  },
});
