import type { OmniMessage, ToolCall } from "./messages";
import type { Totals } from "./usage";

export type TaskState = "idle" | "running" | "compacting";

/** What a person is agreeing to, beyond the call's own arguments. */
export type Preview =
  /** `workdir` is where it really runs, relative to the workspace, if that isn't the workspace itself. */
  | { type: "command"; sandboxed: boolean; network: boolean; workdir?: string }
  /** `base` fingerprints the file that the diff was made from. `target` is where a link leads. */
  | {
      type: "diff";
      diff: string;
      base: string;
      creates: boolean;
      target?: string;
      encoding?: string;
      converts_from?: string;
    }
  | { type: "problem"; message: string };

/** What may follow a rule's `command_prefix`. */
export type FurtherArguments = "any" | "harmless" | "none";

/** What "always allow" would cover. */
export interface RuleScope {
  tool: string;
  command_prefix: string | null;
  network: boolean;
  /** `any` unless given. */
  further_arguments?: FurtherArguments;
  /** The folder that the command may run in, relative to the workspace. `harmless` rules hold in all. */
  workdir?: string;
}

export interface ApprovalRequest {
  type: "approval_request";
  tool_call: OmniMessage<ToolCall>;
  preview?: Preview;
  /** The rule on offer, if there is exactly one. */
  rule?: RuleScope;
  /** All rules on offer: a compound command has one for each of its parts. */
  rules?: RuleScope[];
}

export type ServerEvent =
  | { type: "task_state"; state: TaskState }
  | ApprovalRequest
  | { type: "prompt"; message: OmniMessage }
  | { type: "resync_required" };

/** The data of one SSE event. The two sides of the union share no `type`. */
export type StreamItem = OmniMessage | ServerEvent;

export function isMessage(item: StreamItem): item is OmniMessage {
  return "payload" in item;
}

export interface History {
  messages: OmniMessage[];
  partials: OmniMessage[];
  cursor: number;
  state: TaskState;
  approvals: ApprovalRequest[];
  before: string | null;
  totals: Totals;
}

/** The data of one event on the shared stream, which carries many sessions. */
export type SharedEvent =
  /** `watch` is a position in the request's list, which may name a session twice. */
  | { type: "item"; watch: number; id: number | null; item: StreamItem }
  | { type: "gone"; watch: number }
  /** What lists show of a session has changed; without an id, anything may have. */
  | { type: "changed"; session_id: string | null }
  | { type: "ping" };
