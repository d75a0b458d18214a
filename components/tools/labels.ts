import { Bot, FilePen, FilePlus, FileText, type LucideIcon, Plug, Search, Terminal } from "lucide-react";
import { headOf } from "@/lib/common/text";

const TOOLS = new Map<string, { label: string; icon: LucideIcon; subject: string[] }>([
  ["read_file", { label: "Read file", icon: FileText, subject: ["file_path"] }],
  ["search_files", { label: "Search files", icon: Search, subject: ["pattern", "glob"] }],
  ["write_file", { label: "Write file", icon: FilePlus, subject: ["file_path"] }],
  ["edit_file", { label: "Edit file", icon: FilePen, subject: ["file_path"] }],
  ["exec_command", { label: "Run command", icon: Terminal, subject: ["cmd"] }],
  ["run_subagent", { label: "Subagent", icon: Bot, subject: ["description", "prompt"] }],
]);

export function toolLabel(name: string): string {
  return TOOLS.get(name)?.label ?? (name.replace(/^mcp__(.+?)__/, "$1: ") || "Unnamed tool");
}

export function toolIcon(name: string): LucideIcon {
  return TOOLS.get(name)?.icon ?? Plug;
}

/** What a call acts on, in one line. */
export function subjectOf(name: string, input: Record<string, unknown>): string {
  const fields = TOOLS.get(name)?.subject;
  const subject = fields
    ? fields.map((field) => input[field]).find((value) => typeof value === "string" && value)
    : JSON.stringify(input);
  const place =
    name === "exec_command" && input.workdir && input.workdir !== "." ? `${input.workdir} $ ` : "";
  return headOf(place + String(subject ?? ""), 300).replace(/\s+/g, " ");
}
