import { PAUSES, WARNINGS } from "./choices";

const OF_PROVIDERS = [
  "no_credit",
  "bad_key",
  "access_refused",
  "unknown_model",
  "wrong_address",
  "tools_unsupported",
  "request_refused",
  "image_rejected",
  "context_overflow",
  "rate_limited",
  "provider_failed",
  "provider_removed",
  "model_removed",
  "unreachable",
  "insecure_connection",
  "proxy_refused",
  "silent",
  "connection_lost",
] as const;

const OF_REPLIES = [
  "unreadable_reply",
  "reply_cut_short",
  "reply_too_large",
  "broken_call",
  "call_as_text",
  "nothing_to_compact",
  "summary_called_tool",
  "summary_cut_off",
  "summary_refused",
  "summary_empty",
] as const;

const OF_TASKS = [
  "stopped",
  "interrupted",
  "retries_exhausted",
  "compaction_failed",
  "too_many_crashes",
] as const;

const OF_CALLS = [
  "denied_by_user",
  "denied_by_mode",
  "request_failed",
  "unknown_tool",
  "invalid_arguments",
  "subagent_too_deep",
  "too_many_subagents",
  "subagent_failed",
  "outcome_unknown",
  "timed_out",
  "tool_removed",
  "tool_failed",
  "too_many_commands",
  "exit_status",
  "preview_outdated",
  "sandbox_lost",
  "not_found",
  "invalid_path",
  "outside_workspace",
  "not_a_file",
  "file_too_large",
  "file_changed",
  "read_only",
  "binary_file",
  "wrong_encoding",
  "text_not_found",
  "text_ambiguous",
  "no_change",
  "no_matches",
  "pattern_too_slow",
  "mcp_failed",
  "disk_full",
  "checkpoint_failed",
  "not_undoable",
  "restore_failed",
] as const;

/** What a stored error, denial or notice means. Programs read this, and people the sentence beside it. */
export const CODES = [
  ...OF_PROVIDERS,
  ...OF_REPLIES,
  ...OF_TASKS,
  ...OF_CALLS,
  ...PAUSES,
  ...WARNINGS,
] as const;
export type Code = (typeof CODES)[number];
