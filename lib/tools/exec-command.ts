import { stat } from "node:fs/promises";
import { basename, relative } from "node:path";
import { z } from "zod";
import { CodedError } from "@/lib/engine/coded-error";
import { LIMITS } from "@/lib/protocol/limits";
import { shellLine } from "@/lib/protocol/requests";
import type { Workspace } from "./files/workspace";
import { startJob } from "./jobs";
import { didYouMean } from "./near-miss";
import { runCommand } from "./run-command";
import { defineTool, type ToolRun } from "./tool";

const WRITES = { read: undefined, write: "workspace", full: "repository" } as const;

export const execCommand = defineTool({
  name: "exec_command",
  description:
    "Runs a shell command in the workspace and returns its output. It gets no input, and whatever it leaves running is ended when it exits.",
  schema: z.object({
    cmd: shellLine,
    workdir: z.string().optional().describe("The folder to run in, inside the workspace"),
    description: z.string().optional().describe("A few words that tell the user what it does"),
    timeout_ms: z
      .int()
      .min(1)
      .max(LIMITS.toolMaxMs)
      .optional()
      .describe(`${LIMITS.toolDefaultMs} by default`),
    background: z.boolean().optional().describe("Keep it running as a job, such as a server"),
    network: z.boolean().optional().describe("Set this if the command needs the network"),
    access: z
      .enum(["read", "write", "full"])
      .optional()
      .describe(
        "read: changes nothing. write (default): changes files. full: also changes .git, as git add and commit do.",
      ),
  }),
  effect: ({ cmd = "", workdir, access = "write", network, background = false }) => ({
    runs: { cmd, workdir: workdir || ".", background },
    writes: WRITES[access],
    reaches: network ? "network" : undefined,
  }),
  timeoutMs: ({ timeout_ms, background }) => (background ? undefined : timeout_ms),
  async preview({ network = false, workdir, access, background }, { workspace, sandbox }) {
    const folder = relative(workspace.root, await workspace.resolve(workdir || "."));
    return {
      type: "command",
      sandboxed: sandbox.active,
      network,
      ...(folder && { workdir: folder }),
      access,
      ...(background && { background }),
    };
  },
  async *run({ cmd, network = false, workdir, access, background }, context): ToolRun {
    const { workspace, sandbox, chat, shown, readOnlyPaths } = context;
    const folder = await folderOf(workspace, workdir);
    if (shown?.type === "command" && shown.sandboxed && !sandbox.active)
      throw new CodedError(
        "preview_outdated",
        "The command was approved to run in the sandbox, which is now off, so it did not run. Call it again.",
      );
    if (shown?.type === "command" && (shown.workdir ?? "") !== relative(workspace.root, folder))
      throw new CodedError(
        "preview_outdated",
        `${workdir} leads elsewhere than when it was approved, so the command did not run. Call it again.`,
      );
    const restriction = access === "read" ? "everything" : readOnlyPaths;
    const command = {
      cmd,
      folder,
      network,
      restriction,
      chatId: chat.id,
      member: context.confinement?.member,
    } as const;
    return yield* background
      ? startJob(cmd, (signal) => runCommand(command, { ...context, signal }), context)
      : runCommand(command, context);
  },
});

async function folderOf(workspace: Workspace, workdir: string | undefined): Promise<string> {
  const real = await workspace.resolve(workdir || ".");
  if ((await stat(real).catch(() => undefined))?.isDirectory()) return real;
  const beside = await workspace.siblingsOf(real);
  const folders = beside.filter((entry) => entry.isDirectory()).map(({ name }) => name);
  throw new CodedError(
    "invalid_path",
    `The workdir ${workdir} isn't a folder, so nothing was run.${didYouMean(basename(real), folders) || " Create it first, or leave workdir out."}`,
  );
}
