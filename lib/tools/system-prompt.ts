import { existsSync } from "node:fs";
import { join } from "node:path";
import { keepEnds } from "@/lib/common/text";
import { readBytes } from "./files/read";
import type { Workspace } from "./files/workspace";
import type { Sandbox } from "./sandbox/sandbox";
import { decode, withLineFeeds } from "./text/encoding";
import type { Tool } from "./tool";

const AGENTS_CHARS = 40_000;

export const DEFAULT_SYSTEM_PROMPT = `You are an assistant in Weft, a chat with tools. Answer directly when you can, and use the tools when the work needs them. Calls that don't depend on each other can go in one turn.

The user may deny a call. Don't try to get the same effect another way; follow their reason if they give one.

Write Markdown, with maths between $$ signs.`;

/** It holds nothing that changes by itself, such as the date: that would void prompt caches. */
export async function buildSystemPrompt(
  base: string,
  workspace: Workspace,
  sandbox: Sandbox,
  tools: Tool[],
): Promise<string> {
  const content =
    existsSync(join(workspace.root, "AGENTS.md")) &&
    (await readBytes(workspace, "AGENTS.md").catch(() => undefined));
  const agents = withLineFeeds((content && decode(content.bytes)?.text) || "").trim();
  const sandboxed =
    " Commands run in a sandbox: only the workspace and a home folder for caches are writable and last, and there is no network unless the call asks for it.";
  const repository = await sandbox.enclosingRepository(workspace);
  return [
    base,
    `The workspace is ${workspace.root}, on ${process.platform}.${sandbox.active ? sandboxed : ""}`,
    repository &&
      `It is part of the git repository ${repository}, whose other files commands can read but not change. So don't switch branches, merge or rebase.`,
    ...new Set(tools.map(({ instructions }) => instructions)),
    agents && `The workspace's AGENTS.md says:\n\n${keepEnds(agents, AGENTS_CHARS)}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
