import { join } from "node:path";
import { describeError } from "@/lib/common/text";
import { isRefused } from "@/lib/protocol/errors";
import type { History } from "@/lib/protocol/events";
import { isMessage } from "@/lib/protocol/messages";
import { routeThroughProxy } from "@/lib/providers/proxy";
import { loadConfig } from "@/lib/server/config/config";
import { Approvals } from "./approvals";
import { Client } from "./client";
import { followTask } from "./follow";
import { type ChatFlags, openChat, settingsIn } from "./open-chat";
import { readPrompt } from "./prompt";
import { Report } from "./report";
import { LocalServer, remoteServer } from "./servers";
import { tell } from "./terminal";

interface RunFlags extends ChatFlags {
  url?: string;
  json?: boolean;
  wait?: boolean;
}

const INTERRUPTED = 130;

/** Drives one task from a terminal or a script, and returns the exit code. */
export async function run(typed: string, flags: RunFlags, variables: NodeJS.ProcessEnv): Promise<number> {
  settingsIn(flags);
  // The current folder's `.env` is the project's own, and its DATABASE_URL no place for Weft's tables.
  const { WEFT_DATA_DIR } = loadConfig(variables, "/dev/null");
  const config = loadConfig({ ...variables, WEFT_DATA_DIR }, join(WEFT_DATA_DIR, ".env"));
  routeThroughProxy(config);
  const prompt = await readPrompt(typed);
  const server = flags.url ? remoteServer(flags.url, config) : new LocalServer(config, variables);
  try {
    return await drive(new Client(server, () => tell("The server is away. Trying again…")), prompt, flags);
  } finally {
    await server.close();
  }
}

async function drive(client: Client, text: string, flags: RunFlags): Promise<number> {
  const { session, warning } = await openChat(client, flags);
  const path = `/sessions/${session.id}`;
  const link = (): string => `${client.url}/chat/${session.id}`;
  const place = session.copy ? `a copy of ${session.workspace}, at ${session.copy.path}` : session.workspace;
  tell(`${session.model_id} in ${place}\n${link()}`);
  if (warning) tell(warning);
  if (flags.wait && client.server.signInHint) tell(client.server.signInHint);

  const { cursor } = await client.call<History>("GET", `${path}/messages?limit=1`);
  const id = crypto.randomUUID();
  const submitted = client.call("POST", `${path}/tasks`, { id, input: [{ type: "text", text }] });
  const wasInterrupted = stopOnSignals(() => submitted.then(() => client.call("POST", `${path}/abort`)));
  await submitted.catch(async (error: unknown) => {
    // Or a scheduled run would add an empty chat each time.
    const isNotStored =
      isRefused(error) && ["budget_spent", "model_unpriced", "prompt_too_long"].includes(error.code);
    if (isNotStored && flags.chat === undefined) await client.call("DELETE", path).catch(() => {});
    throw error;
  });

  const report = new Report(flags.json ?? false);
  const approvals = new Approvals({
    wait: flags.wait ?? false,
    link,
    send: (toolCallId, answer) => client.call("POST", `${path}/approvals/${toolCallId}`, answer),
  });
  for await (const item of followTask(client, path, id, cursor)) {
    if (!isMessage(item)) approvals.take(item);
    else if (item.payload.type === "approval_decision") approvals.settle(item.payload.tool_call_id);
    if (isMessage(item)) report.take(item);
  }
  const code = report.finish();
  return code === 1 && wasInterrupted() ? INTERRUPTED : code;
}

/** The first signal stops the task, whose end is still reported. A second one doesn't wait for that. */
function stopOnSignals(stop: () => Promise<unknown>): () => boolean {
  let isStopping = false;
  const begin = (): void => {
    if (!isStopping) stop().catch((error: unknown) => tell(describeError(error)));
    isStopping = true;
  };
  for (const signal of ["SIGINT", "SIGTERM"])
    process.on(signal, () => (isStopping ? process.exit(INTERRUPTED) : begin()));
  // As with `| head`: nobody reads on.
  process.stdout.on("error", begin);
  return () => isStopping;
}
