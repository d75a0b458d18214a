import { z } from "zod";
import { CodedError } from "@/lib/engine/coded-error";
import { didYouMean } from "./near-miss";
import { findSkills, loadSkill, skillNamed } from "./project/skills";
import { defineTool, type ToolRun } from "./tool";

const NAMED_SKILLS = 50;

export const useSkill = defineTool({
  name: "use_skill",
  description: "Loads a skill that the system prompt lists.",
  schema: z.object({
    name: z.string().min(1),
    file: z.string().optional().describe("Another file of the skill"),
    offset: z.int().min(0).optional().describe("The first line"),
  }),
  effect: () => ({}),
  async *run({ name, file, offset = 0 }, { workspace, chat }): ToolRun {
    const skills = (await findSkills(chat.library(), workspace)).filter(({ info }) => !info.is_command);
    const skill = skillNamed(skills, name);
    if (!skill) {
      const names = skills.flatMap(({ info, isManual }) => (info.problem || isManual ? [] : info.name));
      const listed = names.length <= NAMED_SKILLS ? ` The skills are: ${names.join(", ")}.` : "";
      const hint = names.length > 0 ? didYouMean(name, names) + listed : " None is set up.";
      throw new CodedError("not_found", `There is no skill ${JSON.stringify(name)}.${hint}`);
    }
    // A skill that the user has invoked may send the model to its rest, and to its other files.
    const problem =
      skill.info.problem ?? (skill.isManual && !file && offset <= 1 && "Only the user may invoke it.");
    if (problem) throw new CodedError("not_found", `The skill ${name} can't be used. ${problem}`);
    yield await loadSkill(skill, { file, offset });
    return undefined;
  },
});
