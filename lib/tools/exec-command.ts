import { z } from "zod";
import { LIMITS } from "@/lib/protocol/limits";
import { runProcess } from "./commands/process";
import { defineTool, type ToolRun } from "./tool";

export const EXEC_COMMAND = "exec_command";

export const execCommand = defineTool({
  name: EXEC_COMMAND,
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
    description: z.string().optional().describe("A few words that tell the user what it does"),
    timeout_ms: z
      .int()
      .min(1)
      .max(LIMITS.toolMaxMs)
      .optional()
      .describe(`${LIMITS.toolDefaultMs} by default`),
    network: z.boolean().optional().describe("Set this if the command needs the network"),
  }),
  traits: [],
  timeoutMs: ({ timeout_ms }) => timeout_ms,
  preview: async ({ network = false }, { sandbox }) => ({
    type: "command",
    sandboxed: sandbox.active,
    network,
  }),
  async *run({ cmd, network = false }, { workspace, sandbox, signal }): ToolRun {
    const ending = yield* runProcess(sandbox.commandLine(cmd, workspace, network), workspace.root, signal);
    if (ending === 0) return undefined;
    return {
      status: "failed",
      note: typeof ending === "number" ? `[exit code ${ending}]` : `[ended by ${ending}]`,
    };
  },
});
