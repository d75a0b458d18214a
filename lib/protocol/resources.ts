import type { ApprovalRequest, RuleScope, TaskState } from "./events";
import type { Effort, PromptPayload, ToolDefinition } from "./messages";
import type { Prices } from "./usage";

export const APPROVAL_MODES = ["always-ask", "ask-writes", "allow-all", "deny-all"] as const;
export type ApprovalMode = (typeof APPROVAL_MODES)[number];

export const APIS = ["openai-chat", "openai-responses", "anthropic"] as const;
export type Api = (typeof APIS)[number];

export const EFFORTS = ["none", "low", "medium", "high"] as const satisfies Effort[];

export const DEMO_PROVIDER = "demo";

export interface SessionInfo {
  id: string;
  title: string;
  state: TaskState;
  pending_approvals: number;
  provider: string;
  model_id: string;
  effort: Effort | null;
  approval_mode: ApprovalMode;
  max_turns: number;
  workspace: string;
  pinned: boolean;
  forked_from: string | null;
  created_at: string;
  updated_at: string;
  /** In search results: the newest message that matches. */
  match?: { message_id: string; excerpt: string };
}

export interface SessionPage {
  sessions: SessionInfo[];
  before: string | null;
}

export type WhenBusy = "steer" | "queue";

/** A prompt that is stored but not delivered. A Stop marks it `returned`. */
export interface WaitingPrompt {
  id: string;
  status: WhenBusy | "returned";
  input: PromptPayload[];
}

export interface SessionDetail {
  session: SessionInfo;
  waiting_prompts: WaitingPrompt[];
}

export interface PendingApproval {
  session_id: string;
  title: string;
  request: ApprovalRequest;
}

export interface ModelInfo {
  id: string;
  context_window?: number;
  max_output_tokens?: number;
  images?: boolean;
  prices?: Prices;
}

/** A model as Weft uses it: the person's values, then the server's, then the price list's, then the preset's. */
export interface ResolvedModel extends ModelInfo {
  context_window: number;
  window_source: "person" | "server" | "price_list" | "default";
  /** The limits that its server reports, whatever the person has set. */
  served_window?: number;
  served_output_tokens?: number;
  images: boolean;
  efforts: Effort[];
}

export interface ProviderInfo {
  name: string;
  api: Api | "demo";
  base_url: string;
  preset: string | null;
  models: ModelInfo[];
  resolved_models: ResolvedModel[];
  has_key: boolean;
  /** The names of its custom headers. Their values are never sent back. */
  header_names: string[];
  source: "settings" | "environment" | "built-in";
}

export interface ListedModels {
  base_url: string;
  models: ModelInfo[];
  /** The windows depend on how the server was started, so Weft asks for them anew rather than store them. */
  windows_vary: boolean;
}

export interface ModelTest extends Pick<ResolvedModel, "context_window" | "window_source"> {
  duration_ms: number;
  notices: string[];
}

export interface PresetInfo {
  id: string;
  label: string;
  api: Api;
  base_url: string;
  needs_key: boolean;
}

export interface ModelChoice {
  provider: string;
  model_id: string;
}

export interface Settings {
  default_model: ModelChoice | null;
  system_prompt: string | null;
}

export interface SettingsInfo {
  settings: Settings;
  /** What a new chat gets, after falling back to the first provider and then to the demo. */
  effective_model: ModelChoice;
  default_system_prompt: string;
  sandboxed: boolean;
}

export interface Rule extends RuleScope {
  id: string;
  /** Null for a rule that holds in every chat. */
  session_id: string | null;
  session_title: string | null;
}

export interface McpServerInfo {
  name: string;
  transport: "stdio" | "http";
  /** The program or the host. Arguments, paths, headers and variables may hold secrets. */
  target: string;
  status: "unused" | "connected" | "failed" | "disabled";
  error?: string;
  /** The tools that models are offered, by the names that they see. */
  tools: string[];
  /** Every tool that the server lists, by its own name. */
  listed_tools: McpToolInfo[];
  /** The names of its variables or headers. Their values are never sent back. */
  secret_names: string[];
}

export interface McpToolInfo {
  name: string;
  description: string;
  enabled: boolean;
  /** Why it can't be offered. */
  problem?: string;
}

export interface FileEntry {
  name: string;
  type: "file" | "folder";
  size: number;
}

export type FilePreview = { type: "image" | "binary" } | { type: "text"; text: string; truncated: boolean };

export interface FolderListing {
  path: string;
  parent: string | null;
  folders: { name: string; path: string }[];
  /** The repository around the folder, all of which a chat's commands could read. */
  repository?: string;
}

/** One piece of a model's context, in the order in which the model read it. */
export interface ContextPiece {
  role: "user" | "assistant" | "tool";
  /** `prompt`, `summary`, `turn_retried`, `text`, `tool_call`, `tool_call_output`, and so on. */
  kind: string;
  text: string;
  tool_call_id?: string;
}

export interface RebuiltRequest {
  provider: string;
  model_id: string;
  system_prompt: string;
  tools: ToolDefinition[];
  context: ContextPiece[];
  /** The body in the provider's format, without image data. Null for the demo or a provider that is gone. */
  body: unknown;
}
