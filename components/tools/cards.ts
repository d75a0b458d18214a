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
  Search,
  Terminal,
} from "lucide-react";

interface Card {
  label: string;
  icon: LucideIcon;
  /** Before it runs, while it does, and afterwards. */
  verbs: [string, string, string];
  /** What several calls are counted in. */
  noun: string;
  /** What a call acts on. The arguments may be unfinished or invalid. */
  subject(input: Record<string, unknown>): string;
  /** The subject is a sentence rather than code. */
  isInWords?: true;
  /** What each line of its output is, where their number says more than the last one. */
  outputLine?: string;
}

/** A subject from the first of these arguments that has a text. */
function firstOf(...names: string[]): Card["subject"] {
  return (input) =>
    String(names.map((name) => input[name]).find((value) => typeof value === "string" && value) ?? "");
}

const file = { noun: "file", subject: firstOf("file_path") };

const job = { icon: Activity, noun: "job", subject: firstOf("job_id") };

/** How each built-in tool's calls are shown. Any other gets a plain card with its arguments. */
export const CARDS = new Map<string, Card>(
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
      subject: firstOf("pattern", "glob", "path"),
      outputLine: "result",
    },
    exec_command: {
      label: "Run command",
      icon: Terminal,
      verbs: ["Run", "Running", "Ran"],
      noun: "command",
      subject: (input) =>
        (input.workdir && input.workdir !== "." ? `${input.workdir} $ ` : "") + firstOf("cmd")(input),
    },
    run_subagent: {
      label: "Subagent",
      icon: Bot,
      verbs: ["Subagent", "Subagent", "Subagent"],
      noun: "task",
      subject: firstOf("description", "prompt"),
      isInWords: true,
    },
    job_output: { ...job, label: "Read job output", verbs: ["Check", "Checking", "Checked"] },
    stop_job: { ...job, label: "Stop job", verbs: ["End", "Ending", "Ended"] },
    web_fetch: {
      label: "Fetch page",
      icon: Globe,
      verbs: ["Fetch", "Fetching", "Fetched"],
      noun: "page",
      subject: firstOf("url"),
      outputLine: "line",
    },
    browser: {
      label: "Browser",
      icon: Globe,
      verbs: ["Browse", "Browsing", "Browsed"],
      noun: "time",
      subject: ({ action, url, ref, text }) => [action, url, ref, text].filter(Boolean).join(" "),
    },
    web_search: {
      label: "Search the web",
      icon: Search,
      verbs: ["Look up", "Looking up", "Looked up"],
      noun: "thing",
      subject: firstOf("query"),
      isInWords: true,
    },
    propose_plan: {
      label: "Plan",
      icon: ListChecks,
      verbs: ["Plan", "Plan", "Plan"],
      noun: "time",
      subject: firstOf("plan"),
      isInWords: true,
    },
    update_todos: {
      label: "Checklist",
      icon: ListChecks,
      verbs: ["Checklist", "Checklist", "Checklist"],
      noun: "time",
      subject: ({ todos }) =>
        String((Array.isArray(todos) && todos.find((todo) => todo?.status === "in_progress")?.text) || ""),
      isInWords: true,
    },
    ask_user: {
      label: "Question",
      icon: MessageCircleQuestion,
      verbs: ["Ask", "Asking", "Asked"],
      noun: "question",
      subject: firstOf("question"),
      isInWords: true,
    },
    use_skill: {
      label: "Use skill",
      icon: BookOpen,
      verbs: ["Load", "Loading", "Loaded"],
      noun: "skill",
      subject: firstOf("name"),
      outputLine: "line",
    },
  } satisfies Record<string, Card>),
);
