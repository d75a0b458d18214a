import type { Fault } from "./ports";

/** How the common chat templates start a call. */
const CALL_MARKUP =
  /<tool_call>\s*(\{|\[|<function|[\w.-]+\s*(<arg_key>|<\/tool_call>|\())|<function=[\w.-]+>|\[TOOL_CALLS\]|<｜tool▁calls?▁begin｜>|<\|tool_calls?(_section)?_begin\|>|<\|python_tag\|>|<invoke name="/;
const CODE = /(`+)[\s\S]*?\1/g;

const AS_TEXT =
  "You wrote a tool call as text, which the server couldn't parse, so it did not run. Make the call again in the exact format for tool calls.";

/** Whether a model wrote a call where the server should have found one. In code, it is only an example. */
export function hasCallAsText(text: string): boolean {
  return CALL_MARKUP.test(text) && CALL_MARKUP.test(text.replace(CODE, ""));
}

export const CALL_AS_TEXT: Fault = {
  kind: "malformed",
  message:
    "The model wrote a tool call as text that the server didn't parse, so nothing was run. Turn on the server's tool parser for this model, or choose another model.",
  // A server that is set up wrongly does this every time, and each try costs a whole reply.
  retries: 2,
  feedback: AS_TEXT,
};

export const BROKEN_CALL: Fault = {
  kind: "malformed",
  message: "The model wrote a tool call whose arguments aren't a JSON object.",
};

/** What the model is told about the calls of a committed reply that got no result. */
export function feedbackOn(
  brokenNames: string[],
  wasCutOff: boolean,
  wroteAsText: boolean,
): string | undefined {
  const why = wasCutOff
    ? "your reply reached its length limit in the middle of its arguments"
    : "its arguments weren't a valid JSON object";
  const lines = [...new Set(brokenNames)].map(
    (name) => `Your call to ${name} did not run, because ${why}. Make it again if it is still needed.`,
  );
  return [...lines, ...(wroteAsText ? [AS_TEXT] : [])].join("\n") || undefined;
}
