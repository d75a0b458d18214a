import {
  Activity,
  BookOpen,
  Bot,
  FilePen,
  FilePlus,
  FileText,
  Globe,
  ListChecks,
  type LucideIcon,
  MessageCircleQuestion,
  Plug,
  Search,
  Terminal,
} from "lucide-react";
import { ellipsize, headOf, tailOf } from "@/lib/common/text";
import { NO_OUTPUT } from "@/lib/protocol/choices";
import { plural } from "@/lib/view/format";
import { type CallState, callState } from "@/lib/view/selectors";
import { argumentsOf, terminalText } from "@/lib/view/text";
import type { Block, CallPart } from "@/lib/view/types";

interface Words {
  label: string;
  icon: LucideIcon;
  /** Before it runs, while it does, and afterwards. */
  verbs: [string, string, string];
  /** What several calls are counted in. */
  noun: string;
  /** The arguments that can say what it acts on, the best first. */
  subject: string[];
  /** What each line of its output is, where their number says more than the last one. */
  outputLine?: string;
}

const file = { noun: "file", subject: ["file_path"] };

const job = { icon: Activity, noun: "job", subject: ["job_id"] };

const TOOLS = new Map<string, Words>(
  Object.entries({
    read_file: {
      ...file,
      label: "Read file",
      icon: FileText,
      verbs: ["Read", "Reading", "Read"],
      outputLine: "line",
    },
    write_file: { ...file, label: "Write file", icon: FilePlus, verbs: ["Write", "Writing", "Wrote"] },
    edit_file: { ...file, label: "Edit file", icon: FilePen, verbs: ["Edit", "Editing", "Edited"] },
    search_files: {
      label: "Search files",
      icon: Search,
      verbs: ["Search", "Searching", "Searched"],
      noun: "time",
      subject: ["pattern", "glob"],
      outputLine: "result",
    },
    exec_command: {
      label: "Run command",
      icon: Terminal,
      verbs: ["Run", "Running", "Ran"],
      noun: "command",
      subject: ["cmd"],
    },
    run_subagent: {
      label: "Subagent",
      icon: Bot,
      verbs: ["Subagent", "Subagent", "Subagent"],
      noun: "task",
      subject: ["description", "prompt"],
    },
    job_output: { ...job, label: "Read job output", verbs: ["Check", "Checking", "Checked"] },
    stop_job: { ...job, label: "Stop job", verbs: ["End", "Ending", "Ended"] },
    web_fetch: {
      label: "Fetch page",
      icon: Globe,
      verbs: ["Fetch", "Fetching", "Fetched"],
      noun: "page",
      subject: ["url"],
      outputLine: "line",
    },
    update_todos: {
      label: "Checklist",
      icon: ListChecks,
      verbs: ["Checklist", "Checklist", "Checklist"],
      noun: "time",
      subject: [],
    },
    ask_user: {
      label: "Question",
      icon: MessageCircleQuestion,
      verbs: ["Ask", "Asking", "Asked"],
      noun: "question",
      subject: ["question"],
    },
    use_skill: {
      label: "Use skill",
      icon: BookOpen,
      verbs: ["Load", "Loading", "Loaded"],
      noun: "skill",
      subject: ["name"],
      outputLine: "line",
    },
  } satisfies Record<string, Words>),
);

const SHORT_RESULT_CHARS = 80;

export function toolLabel(name: string): string {
  return TOOLS.get(name)?.label ?? (name.replace(/^mcp__(.+?)__/, "$1: ") || "Unnamed tool");
}

export function toolIcon(name: string): LucideIcon {
  return TOOLS.get(name)?.icon ?? Plug;
}

export function verbOf(name: string, state: CallState): string {
  return TOOLS.get(name)?.verbs[state === "done" ? 2 : state === "running" ? 1 : 0] ?? toolLabel(name);
}

/** What a call acts on, in one line. */
export function subjectOf(name: string, input: Record<string, unknown>): string {
  const fields = TOOLS.get(name)?.subject;
  if (name === "update_todos" && Array.isArray(input.todos))
    return String(input.todos.find((todo) => todo?.status === "in_progress")?.text ?? "");
  const subject = fields
    ? fields.map((field) => input[field]).find((value) => typeof value === "string" && value)
    : JSON.stringify(input);
  const place =
    name === "exec_command" && input.workdir && input.workdir !== "." ? `${input.workdir} $ ` : "";
  return headOf(place + String(subject ?? ""), 300).replace(/\s+/g, " ");
}

/** The lines with something in them, from the end of an output. */
export function lastLines(output: string): string[] {
  return terminalText(tailOf(output, 2000))
    .split("\n")
    .filter((line) => line.trim() && !/^`{3,}\w*$/.test(line));
}

/** What came of a call that is done, in a few words. */
export function resultOf({ name, output, images }: CallPart): string {
  const content = output?.content ?? "";
  if (content === NO_OUTPUT || images) return "";
  const unit = TOOLS.get(name)?.outputLine;
  // A note in brackets is no line of the output.
  const counted = unit ? content.replace(/(^|\n)\[.*\]$|\n$/, "") : "";
  if (unit && counted) return plural(counted.split("\n").length, unit);
  const lines = lastLines(content);
  const whole = lines.join(" ");
  const result =
    whole.length <= SHORT_RESULT_CHARS ? whole : (lines.findLast((line) => /[\p{L}\d]/u.test(line)) ?? "");
  return ellipsize(
    result
      .replace(/^\[(.*)\]$/, "$1")
      .replace(/\s+/g, " ")
      .trim(),
    200,
  );
}

/** Such as "Read 6 files, ran 2 commands". */
export function summaryOfRun(calls: CallPart[]): string {
  const kindOf = ({ name }: CallPart): string => (TOOLS.has(name) ? name : "");
  const phrases = [...new Set(calls.map(kindOf))].map((kind) => {
    const own = calls.filter((call) => kindOf(call) === kind);
    const words = TOOLS.get(kind);
    if (kind === "update_todos") return "updated the checklist";
    if (!words) return `used ${plural(own.length, "tool")}`;
    const count =
      words.noun === "file"
        ? new Set(own.map(({ content }) => argumentsOf(content).file_path)).size
        : own.length;
    return `${words.verbs[2].toLowerCase()} ${plural(count, words.noun)}`.replace(" 1 time", " once");
  });
  return phrases.join(", ").replace(/^./, (first) => first.toUpperCase());
}

/** What a subagent is doing at this moment. */
export function activityOf(blocks: Block[]): string {
  const last = blocks.at(-1);
  if (last?.type === "compaction") return "Compacting its context";
  const parts = last?.type === "turn" ? last.parts : [];
  const part = parts.findLast((one) => one.type === "call" && !one.ending) ?? parts.at(-1);
  if (!part) return "Waiting for the model";
  if (part.type !== "call")
    return part.type === "thinking" ? "Thinking" : (lastLines(part.content).at(-1) ?? "Writing");
  if (part.child && !part.ending) return `Its subagent: ${activityOf(part.child.blocks)}`;
  return `${verbOf(part.name, callState(part, false))} ${subjectOf(part.name, argumentsOf(part.content))}`;
}
