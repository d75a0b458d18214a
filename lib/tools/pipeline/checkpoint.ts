import { relative } from "node:path";
import { deferred } from "@/lib/common/deferred";
import { describeError } from "@/lib/common/text";
import { CodedError } from "@/lib/engine/coded-error";
import type { ToolResult } from "@/lib/engine/ports";
import type { Gap } from "@/lib/protocol/changes";
import { argumentsToRun, type CallChanges, type ToolCall } from "@/lib/protocol/messages";
import { BUILT_IN_TOOLS } from "../built-in";
import type { ToolContext } from "../tool";
import type { Output } from "./step";

export interface Checkpoint {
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
  begin(path: string | undefined, signal: AbortSignal, options: { isUnasked: boolean }): Promise<Checkpoint>;
  /** What calls changed that a crash cut off. */
  recover(): Promise<CallChanges>;
}

/** What a call can change: nothing, one file, or anything in the workspace. */
export async function reachOf(
  call: ToolCall,
  { workspace, sandbox }: Pick<ToolContext, "workspace" | "sandbox">,
): Promise<{ path?: string } | undefined> {
  const traits = BUILT_IN_TOOLS.get(call.name)?.traits ?? [];
  const input: Record<string, unknown> = JSON.parse(argumentsToRun(call));
  if (
    traits.includes("read_only") ||
    traits.includes("network") ||
    (traits.includes("process") && input.access === "read" && sandbox.active)
  )
    return undefined;
  if (!traits.includes("files")) return {};
  const path = relative(workspace.root, await workspace.resolve(String(input.file_path).toWellFormed()));
  return path ? { path } : undefined;
}

/** Saves what each call could change before it runs, and records what it did change, however it ends. */
export class CheckpointStep {
  private readonly endings = new Map<string, Promise<CallChanges | undefined>>();

  constructor(private readonly checkpoints: Checkpoints) {}

  async *step(call: ToolCall, context: ToolContext, next: (more?: Partial<ToolContext>) => Output): Output {
    const reach = await reachOf(call, context);
    if (!reach) return yield* next();
    const ending = deferred<CallChanges | undefined>();
    this.endings.set(call.tool_call_id, ending.promise);
    let checkpoint: Checkpoint | undefined;
    let result: ToolResult;
    try {
      checkpoint = await this.checkpoints
        .begin(reach.path, context.signal, { isUnasked: context.mustBeUndoable ?? false })
        .catch(refuse);
      if (context.mustBeUndoable && checkpoint.obstacle)
        throw new CodedError(
          "not_undoable",
          `This call can no longer be undone, so it did not run unasked. ${checkpoint.obstacle.reason} Call it again to ask the user.`,
        );
      result = yield* next(context.mustBeUndoable ? { readOnlyPaths: checkpoint.unsaved } : {});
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
