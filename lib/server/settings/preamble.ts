import { join } from "node:path";
import { Workspace } from "@/lib/tools/files/workspace";
import { Toolbox } from "@/lib/tools/pipeline/toolbox";
import { buildSystemPrompt, DEFAULT_SYSTEM_PROMPT } from "@/lib/tools/system-prompt";
import type { Services } from "../services";
import type { Preamble } from "./call-model";
import type { McpServers } from "./mcp-servers";

/** The system prompt and the tools that a new chat would send. */
export async function newChatPreamble(
  { config, sandbox }: Services,
  mcpServers: McpServers,
  basePrompt: string | null,
): Promise<Preamble> {
  const tools = new Toolbox(await mcpServers.forTask()).list();
  const folder = join(config.WEFT_DATA_DIR, "workspaces", crypto.randomUUID());
  const workspace = await Workspace.open(folder, [config.WEFT_DATA_DIR]);
  return {
    system_prompt: await buildSystemPrompt(basePrompt ?? DEFAULT_SYSTEM_PROMPT, workspace, sandbox, tools),
    tools: tools.map(({ definition }) => definition),
  };
}
