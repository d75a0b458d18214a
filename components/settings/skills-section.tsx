import { type ReactNode, useState } from "react";
import { address } from "@/lib/client/api";
import { Select } from "../ui/fields";
import { ErrorText } from "../ui/states";
import { useFetched } from "../ui/use-fetched";
import { Item, List, Section } from "./section";

export function SkillsSection(): ReactNode {
  const projects = useFetched(address("/api/projects")).data?.projects ?? [];
  const [path = projects[0]?.path, setPath] = useState<string>();
  const skillsAt = address("/api/skills", { query: { path: path || undefined } });
  const { data, error } = useFetched(skillsAt, undefined, { onFocus: true });
  return (
    <Section
      title="Skills"
      text="Folders with a SKILL.md, in .agents/skills or .claude/skills of a project or your home folder, or in skills in Weft's data folder. Files in .claude/commands are listed too."
    >
      {projects.length > 0 && (
        <Select
          aria-label="Skills of the project"
          value={path}
          onChange={({ target }) => setPath(target.value)}
        >
          {projects.map((project) => (
            <option key={project.path}>{project.path}</option>
          ))}
        </Select>
      )}
      <List empty={data ? "No skills." : "Loading…"}>
        {(data?.skills ?? []).map(({ name, description, folder, problem }) => (
          <Item
            key={`${name} ${folder}`}
            title={name}
            detail={
              <>
                {problem ? <span className="text-danger">Not offered. {problem}</span> : description}
                <span className="block text-xs">{folder}</span>
              </>
            }
          />
        ))}
      </List>
      <ErrorText>{error}</ErrorText>
    </Section>
  );
}
