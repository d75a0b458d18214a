import { stat } from "node:fs/promises";
import { basename, relative } from "node:path";
import { z } from "zod";
import { CodedError } from "@/lib/engine/coded-error";
import { LIMITS } from "@/lib/protocol/limits";
import { DiskWatch } from "./commands/disk-watch";
import { runProcess } from "./commands/process";
import { throughTerminal } from "./commands/terminal";
import type { Workspace } from "./files/workspace";
import { startJob } from "./jobs";
import { didYouMean } from "./near-miss";
import type { Hint } from "./sandbox/hints";
import type { Command } from "./sandbox/sandbox";
import { defineTool, type ToolContext, type ToolRun } from "./tool";

const WRITES = { read: undefined, write: "workspace", full: "repository" } as const;

export const execCommand = defineTool({
  name: "exec_command",
  description:
    "Runs a shell command in the workspace and returns its output. It gets no input, and whatever it leaves running is ended when it exits.",
  schema: z.object({
    cmd: z
      .string()
      .min(1)
      .refine((cmd) => !cmd.includes("\0"), "can't contain a NUL character")
      .refine(
        (cmd) => Buffer.byteLength(cmd) <= 120_000,
        "is over 120,000 bytes: write a script to a file and run that",
      ),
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

async function* runCommand(command: Command, { workspace, sandbox, chat, signal }: ToolContext): ToolRun {
  const launch = await sandbox.prepare(command, workspace);
  const { unguarded } = launch;
  const watch = await DiskWatch.begin(chat.disk, launch.own).catch(async (error: unknown) => {
    await launch.afterExit?.();
    throw error;
  });
  const signs = new Set<Hint>();
  let ending: number | string;
  let excess: string | undefined;
  try {
    const output = throughTerminal(
      runProcess(
        { ...launch, onStart: (pid) => watch.follow(pid) },
        command.folder,
        AbortSignal.any([signal, watch.signal, ...(unguarded ? [unguarded] : [])]),
      ),
    );
    let next = await output.next();
    for (; !next.done; next = await output.next()) {
      for (const hint of launch.hints) if (hint.sign.test(next.value)) signs.add(hint);
      yield next.value;
    }
    ending = next.value;
  } finally {
    excess = await watch.end({ mayHaveMoved: /\b(mv|move|rename|rm|unlink)\b|--remove/.test(command.cmd) });
  }

  const hints = launch.hints.filter((hint) => signs.has(hint) && (ending !== 0 || !hint.needsFailure));
  const notes = [...hints.map(({ text }) => text), ...(await launch.notes())];
  const noteWith = (...last: string[]): string => [...notes, ...last].map((note) => `[${note}]`).join("\n");
  if (excess) return { status: "failed", code: "disk_full", note: noteWith(excess) };
  if (ending === 0) return { status: "completed", note: noteWith() || undefined };
  if (unguarded?.aborted)
    throw new CodedError(
      "sandbox_lost",
      "[Ended, because the repository's config was changed meanwhile, and the sandbox could no longer protect it. Call it again.]",
    );
  const last = typeof ending === "number" ? `exit code ${ending}` : `ended by ${ending}`;
  return { status: "failed", code: "exit_status", note: noteWith(last) };
}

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
