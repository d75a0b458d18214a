import { Toolbox } from "@/lib/tools/pipeline/toolbox";
import { buildSystemPrompt, DEFAULT_SYSTEM_PROMPT } from "@/lib/tools/system-prompt";
import type { Services } from "../services";
import { openWorkspace } from "../storage/workspaces";
import type { Preamble } from "./call-model";
import type { McpServers } from "./mcp-servers";

/** The system prompt and the tools that a new chat would send. */
export async function newChatPreamble(
  { config, sandbox }: Services,
  mcpServers: McpServers,
  basePrompt: string | null,
): Promise<Preamble> {
  const tools = new Toolbox(await mcpServers.forTask(), sandbox).list();
  const workspace = await openWorkspace({ config, sandbox }, { source: "made", id: crypto.randomUUID() });
  return {
    system_prompt: await buildSystemPrompt(
      basePrompt ?? DEFAULT_SYSTEM_PROMPT,
      { workspace, sandbox, dataFolder: config.WEFT_DATA_DIR },
      tools,
    ),
    tools: tools.map(({ definition }) => definition),
  };
}
