import { relative } from "node:path";
import { deferred } from "@/lib/common/deferred";
import { describeError } from "@/lib/common/text";
import { CodedError } from "@/lib/engine/coded-error";
import type { ToolResult } from "@/lib/engine/ports";
import type { Gap } from "@/lib/protocol/changes";
import type { ReasonToAsk } from "@/lib/protocol/events";
import type { CallChanges, ToolCall } from "@/lib/protocol/messages";
import { effectOf } from "../built-in";
import { type Effect, withoutHosts, writesFiles } from "../effect";
import type { Workspace } from "../files/workspace";
import type { ToolContext } from "../tool";
import type { Output } from "./step";

export interface OpenCheckpoint {
  /** Why nothing was saved. */
  obstacle?: Gap;
  /** The paths in the workspace whose loss couldn't be undone. */
  unsaved: string[];
  /** Records what has changed. */
  end(): Promise<CallChanges | undefined>;
}

/** `path` is the one file that a call changes. Without it, the call may change anything. */
export interface Checkpoints {
  obstacle(path: string | undefined, signal: AbortSignal): Promise<Gap | undefined>;
  /** Resolves once all that the call could change is saved for good. `isUnasked`: it runs only because of that. */
  begin(
    path: string | undefined,
    signal: AbortSignal,
    options: { callId: string; isUnasked: boolean },
  ): Promise<OpenCheckpoint>;
  /** What calls changed that a crash cut off. */
  recover(): Promise<CallChanges>;
}

/** What a checkpoint must hold before a call: nothing, the file at `path`, or without one the whole workspace. */
export async function filesToSave(
  effect: Effect,
  workspace: Workspace,
): Promise<{ path?: string } | undefined> {
  if (typeof effect.writes !== "object") return writesFiles(effect) ? {} : undefined;
  const path = relative(workspace.root, await workspace.resolve(effect.writes.file.toWellFormed()));
  return path ? { path } : undefined;
}

/** What a call does beyond the reach of any checkpoint. A job in a copy, or a change to its repositories, leaves the project as it is. */
export function whyNeverUndoable(
  { writes, reaches, runs, leavesSandbox }: Effect,
  { isCopy }: Workspace,
): ReasonToAsk | undefined {
  if (leavesSandbox)
    return { code: "host_access", message: "Outside the sandbox, a command can do all that you can." };
  if (reaches === "mcp_server")
    return {
      code: "mcp_tool",
      message: "An MCP tool can act outside the workspace, where nothing can be undone.",
    };
  if (writes === "anything")
    return {
      code: "not_sandboxed",
      message: "Without a sandbox, a command can change what no checkpoint covers.",
    };
  if (reaches === "network")
    return { code: "network", message: "What goes over the network can't be undone." };
  if (reaches === "search")
    return { code: "network", message: "A search can carry data out, which can't be undone." };
  if (reaches && "hosts" in reaches)
    return { code: "network", message: "What is sent to a host can't be undone." };
  if (reaches) return { code: "network", message: "An address can carry data out, which can't be undone." };
  if (runs?.background && !isCopy)
    return { code: "background", message: "What a job writes later on is in no checkpoint." };
  if (writes === "repository" && !isCopy)
    return {
      code: "full_access",
      message: "With full access it can change the git repository, which can't be undone.",
    };
  return undefined;
}

/** Saves what each call could change before it runs, and records what it did change, however it ends. */
export class CheckpointStep {
  private readonly endings = new Map<string, Promise<CallChanges | undefined>>();

  constructor(private readonly checkpoints: Checkpoints) {}

  async *step(call: ToolCall, context: ToolContext, next: (more?: Partial<ToolContext>) => Output): Output {
    const effect = effectOf(call, context.sandbox);
    const files = await filesToSave(effect, context.workspace);
    if (!files) return yield* next();
    // A call that runs unasked gets no host but those that rules open.
    if (
      context.mustBeUndoable &&
      whyNeverUndoable(
        withoutHosts(effect, () => true),
        context.workspace,
      )
    )
      throw new CodedError(
        "not_undoable",
        "The mode has changed since this call was allowed, so it did not run. Call it again.",
      );
    const ending = deferred<CallChanges | undefined>();
    this.endings.set(call.tool_call_id, ending.promise);
    let checkpoint: OpenCheckpoint | undefined;
    let result: ToolResult;
    try {
      checkpoint = await this.checkpoints
        .begin(files.path, context.signal, {
          callId: call.tool_call_id,
          isUnasked: context.mustBeUndoable ?? false,
        })
        .catch(refuse);
      if (context.mustBeUndoable && checkpoint.obstacle)
        throw new CodedError(
          "not_undoable",
          `This call can no longer be undone, so it did not run unasked. ${checkpoint.obstacle.reason} Call it again to ask the user.`,
        );
      const readOnlyPaths = context.workspace.isCopy ? [] : checkpoint.unsaved;
      result = yield* next(context.mustBeUndoable ? { readOnlyPaths } : {});
    } finally {
      // The call has run, so its result stands even if this fails. Its changes are then found later.
      ending.resolve(await checkpoint?.end().catch(() => undefined));
      if (!context.signal.aborted) this.endings.delete(call.tool_call_id);
    }
    return { ...result, ...(await ending.promise) };
  }

  /** For a call that a Stop ended. */
  changesOf({ tool_call_id }: ToolCall): Promise<CallChanges | undefined> | undefined {
    return this.endings.get(tool_call_id);
  }
}

function refuse(error: unknown): never {
  const isFull = ["ENOSPC", "EDQUOT"].includes(Object(error).fileCode);
  throw isFull
    ? new CodedError(
        "disk_full",
        "The disk is full, so the files couldn't be saved first, and the call did not run.",
      )
    : new CodedError(
        "checkpoint_failed",
        `The files couldn't be saved first, so the call did not run: ${describeError(error)}`,
      );
}
