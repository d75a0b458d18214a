import type { LucideIcon } from "lucide-react";
import type { Address } from "@/lib/client/api";
import type { FoundFiles, SkillInfo } from "@/lib/protocol/resources";
import type { PageAction } from "../shell/page-actions";

export interface Suggestion {
  label: string;
  hint?: string;
  icon?: LucideIcon;
  pick(): void;
}

export interface Typing {
  text: string;
  caret: number;
  actions: PageAction[];
  /** The address at which files are found by a few letters. */
  findFiles?(typed: string): Address<FoundFiles>;
  /** The address of the skills that `/` offers too. */
  skillsAt: Address<{ skills: SkillInfo[] }>;
  replace(text: string, caret: number): void;
}

/** First the commands' names, and after a name with choices, those. */
export function commandsFor({ text, actions, replace }: Typing): Suggestion[] {
  const [, name, rest] = /^\/([\w-]*)(?: +(.{0,200}))?$/.exec(text.toLowerCase()) ?? [];
  if (name === undefined) return [];
  const run = (action: PageAction) => (): void => {
    replace("", 0);
    action.run();
  };
  if (rest !== undefined) {
    const wanted = rest.trim();
    const isExact = ({ argument }: PageAction): number => Number(argument?.toLowerCase() === wanted);
    return actions
      .filter(
        ({ command, argument, label }) =>
          command === name && (argument ? `${argument} ${label}`.toLowerCase().includes(wanted) : !wanted),
      )
      .sort((a, b) => isExact(b) - isExact(a))
      .map((action) => ({
        label: action.label.replace(/^\w+: /, ""),
        hint: action.isChosen ? "In use" : action.hint,
        icon: action.icon,
        pick: run(action),
      }));
  }
  const byName = new Map(
    actions.flatMap((action) => (action.command?.startsWith(name) ? [[action.command, action]] : [])),
  );
  return [...byName]
    .sort(([a], [b]) => Number(b === name) - Number(a === name))
    .map(([command, action]) => ({
      label: `/${command}`,
      hint: action.argument ? `Choose the ${command}` : action.label,
      icon: action.icon,
      pick: action.argument ? () => replace(`/${command} `, command.length + 2) : run(action),
    }));
}

/** Runs the command that the text is, if it is one and spelled out. */
export function runCommand(typing: Typing): boolean {
  const [first] = commandsFor(typing);
  const isMeant = first && (typing.text.includes(" ") || first.label === typing.text.toLowerCase());
  if (isMeant) first.pick();
  return Boolean(isMeant);
}
