import { CodedError } from "@/lib/engine/coded-error";
import { DiskWatch } from "./commands/disk-watch";
import { runProcess } from "./commands/process";
import { throughTerminal } from "./commands/terminal";
import type { Listeners } from "./network/listeners";
import { launchOutside } from "./outside-sandbox";
import type { Hint } from "./sandbox/hints";
import type { Command } from "./sandbox/sandbox";
import type { Chat, ToolContext, ToolRun } from "./tool";

type Surroundings = Pick<ToolContext, "workspace" | "sandbox" | "signal"> & { chat: Pick<Chat, "disk"> };

/** Runs a command to its end, within the limits of the disk, and says what the sandbox had to do with a failure. */
export async function* runCommand(
  command: Command & { leavesSandbox?: boolean; listeners?: Listeners },
  { workspace, sandbox, chat, signal }: Surroundings,
): ToolRun {
  const launch = command.leavesSandbox
    ? launchOutside(command.cmd, workspace)
    : await sandbox.prepare(command, workspace);
  const { unguarded } = launch;
  const watch = await DiskWatch.begin(chat.disk, launch.own).catch(async (error: unknown) => {
    await launch.afterExit?.();
    throw error;
  });
  function onStart(pid: number): void {
    launch.onStart?.(pid);
    watch.follow(pid);
    command.listeners?.follow(pid, launch);
  }
  const signs = new Set<Hint>();
  let ending: number | string;
  let excess: string | undefined;
  try {
    const output = throughTerminal(
      runProcess(
        { ...launch, onStart },
        command.folder,
        AbortSignal.any([signal, watch.signal, ...(unguarded ? [unguarded] : [])]),
      ),
    );
    let next = await output.next();
    for (; !next.done; next = await output.next()) {
      for (const hint of launch.hints) if (hint.sign?.test(next.value)) signs.add(hint);
      yield next.value;
    }
    ending = next.value;
  } finally {
    excess = await watch.end({ mayHaveMoved: /\b(mv|move|rename|rm|unlink)\b|--remove/.test(command.cmd) });
  }

  // The proxy's refusal looks like a lack of credentials, and has a note of its own.
  const isUnexplained = ending !== 0 && !command.passage?.hasRefused;
  const hints = launch.hints.filter((hint) =>
    hint.sign ? signs.has(hint) && (isUnexplained || !hint.needsFailure) : isUnexplained,
  );
  const notes = [...new Set(hints.map(({ text }) => text)), ...(await launch.notes())];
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
