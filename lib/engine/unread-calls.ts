import type { Fault } from "./ports";

/** How the common chat templates start a call. */
const CALL_MARKUP =
  /^\s*<tool_call>|<tool_call>\s*[{[<]|<tool_call>[\s\S]{0,200}\{[\s\S]*<\/tool_call>|<\|tool_call|to=functions\.|<function=[\w.-]+>|\[TOOL_CALLS\]|<｜tool▁calls?▁begin｜>|<\|python_tag\|>|<invoke name="/m;
const CODE = /^ {0,3}(`{3,})[\s\S]*?\n {0,3}\1|`[^`\n]*`/gm;

const AS_TEXT =
  "You wrote a tool call as text, which the server couldn't parse, so it did not run. Make the call again in the exact format for tool calls.";

/** Whether a model wrote a call where the server should have found one. In code, it is only an example. */
export function hasCallAsText(text: string): boolean {
  return CALL_MARKUP.test(text) && CALL_MARKUP.test(text.replace(CODE, ""));
}

export const CALL_AS_TEXT: Fault = {
  code: "call_as_text",
  kind: "malformed",
  message:
    "The model wrote a tool call as text that the server didn't parse, so nothing was run. Turn on the server's tool parser for this model, or choose another model.",
  // A server that is set up wrongly does this every time, and each try costs a whole reply.
  retries: 2,
  feedback: AS_TEXT,
};

export const BROKEN_CALL: Fault = {
  code: "broken_call",
  kind: "malformed",
  message: "The model wrote a tool call whose arguments aren't a JSON object.",
};

export interface Unread {
  /** The tools whose arguments never formed an object. */
  broken: string[];
  /** The tools whose arguments were followed by more. */
  overrun: string[];
  wasCutOff: boolean;
  wroteAsText: boolean;
}

/** What the model is told about the parts of a committed reply that were neither shown to a tool nor answered. */
export function feedbackOn({ broken, overrun, wasCutOff, wroteAsText }: Unread): string | undefined {
  const why = wasCutOff
    ? "your reply reached its length limit in the middle of its arguments"
    : "its arguments weren't one valid JSON object";
  const lines = [
    ...broken.map(
      (name) => `Your call to ${name} did not run, because ${why}. Make it again if it is still needed.`,
    ),
    ...overrun.map(
      (name) =>
        `More text followed the arguments of your call to ${name}. Only the first JSON object was used: check its result.`,
    ),
    ...(wroteAsText ? [AS_TEXT] : []),
  ];
  return [...new Set(lines)].join("\n") || undefined;
}
