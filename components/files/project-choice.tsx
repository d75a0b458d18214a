import { Folder, FolderPlus, FolderSearch } from "lucide-react";
import { type ReactNode, useState } from "react";
import { address } from "@/lib/client/api";
import { projectName } from "@/lib/view/chat-groups";
import { Button } from "../ui/button";
import { onDemand } from "../ui/on-demand";
import { useFetched } from "../ui/use-fetched";

const WorkspacePicker = onDemand(() => import("./workspace-picker").then((module) => module.WorkspacePicker));

const OFFERED = 4;
const CHIP = "max-w-56 rounded-full! font-normal! aria-pressed:bg-tint aria-pressed:text-ink";

interface ProjectChoiceProps {
  value: string | undefined;
  onChange(workspace: string | undefined): void;
}

/** Where a new chat is going to work: a recent project, any other folder, or a new one. */
export function ProjectChoice({ value, onChange }: ProjectChoiceProps): ReactNode {
  const [picking, setPicking] = useState(false);
  const recent = useFetched(address("/api/projects")).data?.projects ?? [];
  const first = recent.slice(0, OFFERED).map(({ path }) => path);
  const paths = value && !first.includes(value) ? [value, ...first.slice(0, OFFERED - 1)] : first;
  return (
    <fieldset aria-label="Project" className="flex min-w-0 flex-wrap gap-1 px-1 pb-2">
      <Button variant="quiet" aria-pressed={!value} className={CHIP} onClick={() => onChange(undefined)}>
        <FolderPlus size={14} /> New folder
      </Button>
      {paths.map((path) => (
        <Button
          key={path}
          variant="quiet"
          title={path}
          aria-pressed={path === value}
          className={CHIP}
          onClick={() => onChange(path)}
        >
          <Folder size={14} className="shrink-0" />{" "}
          <span className="truncate">{projectName(path, paths)}</span>
        </Button>
      ))}
      <Button variant="quiet" className={CHIP} onClick={() => setPicking(true)}>
        <FolderSearch size={14} /> Choose a workspace…
      </Button>
      {picking && (
        <WorkspacePicker
          value={value}
          recent={recent}
          onChange={onChange}
          onClose={() => setPicking(false)}
        />
      )}
    </fieldset>
  );
}
