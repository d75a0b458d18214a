// The page needs these at run time, so they stand apart from the schemas, which it doesn't load.

export const APPROVAL_MODES = ["always-ask", "ask-writes", "auto", "allow-all", "deny-all"] as const;
export const APIS = ["openai-chat", "openai-responses", "anthropic"] as const;
export const EFFORTS = ["none", "low", "medium", "high"] as const;

/** Notices that end a task, which a prompt can then continue. */
export const PAUSES = ["max_turns", "max_cost", "repeated_failure", "no_answer"] as const;
/** Notices about a request, which goes on all the same. */
export const WARNINGS = ["small_window", "effort_dropped", "image_left_out", "tools_left_out"] as const;

/** The tool whose approval is a question, and takes an answer. */
export const ASK_USER = "ask_user";

export const DEMO_PROVIDER = "demo";

/** What an empty output reads. */
export const NO_OUTPUT = "[no output]";

/** Where workspace pages are served to a sandboxed frame. */
export const PREVIEW_PATH = "/preview/";
