/** The prompts that the demo model has a script for. Real models can follow them too. */
export const STARTERS = {
  tour: {
    title: "See a whole task",
    hint: "A checklist, a question, a chart and a background job, and then undo it.",
    prompt:
      "Keep a checklist: ask me for a colour, draw a small chart in it, and watch its file in a background job.",
  },
  thinking: {
    title: "Watch it think",
    hint: "Thinking, then Markdown. Reload halfway.",
    prompt: "Think it through, then explain why a chat can lose words on reload.",
  },
  parallel: {
    title: "Run calls in parallel",
    hint: "A slow command and a quick one.",
    prompt: "Run a slow countdown and a quick system check in parallel.",
  },
  approval: {
    title: "Decide on a tool call",
    hint: "Nothing is written until you say so.",
    prompt: "Write a haiku to haiku.txt, then read it back.",
  },
  subagents: {
    title: "Delegate to subagents",
    hint: "Two at once, one with a helper of its own.",
    prompt: "Have two subagents survey the workspace, one of them through a subagent of its own.",
  },
} as const;
