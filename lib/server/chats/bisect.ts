import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { Checkpoint } from "@/lib/checkpoints/history";
import type { Step } from "@/lib/checkpoints/rewinding";
import { headOf, tailOf } from "@/lib/common/text";
import { copyFolder } from "@/lib/copies/copy-folder";
import { duplicate, type Errand, partsOf, sizeOf } from "@/lib/copies/duplicate";
import { LIMITS } from "@/lib/protocol/limits";
import { argumentsToRun } from "@/lib/protocol/messages";
import {
  type BisectionRow,
  callsThatPassed,
  type Findings,
  readCallWithPrompt,
} from "@/lib/store/bisections";
import { checkpointsOf } from "@/lib/store/checkpoints";
import { type Root, readRoot } from "@/lib/store/directives/read-root";
import type { Workspace } from "@/lib/tools/files/workspace";
import { runCommand } from "@/lib/tools/run-command";
import { removeTree } from "@/lib/tools/sandbox/scratch";
import type { Confinement } from "@/lib/tools/tool";
import type { CheckpointStore } from "../checkpoints/store";
import type { Copies } from "../copies/copies";
import type { Services } from "../services";

const KEPT_CHARS = 2000;

export interface BisectParts {
  services: Services;
  checkpoints: CheckpointStore;
  copies: Copies;
  /** The chat's files and its owner's limits, as they stand now. */
  open(): Promise<{ workspace: Workspace; confinement: Confinement | undefined }>;
  report(findings: Partial<Findings>): Promise<void>;
  signal: AbortSignal;
}

/** What all runs start from: the files as they were when the search began, and the checkpoints up to then. */
interface Frozen {
  root: string;
  checkpoints: Checkpoint[];
}

/** Halves a chat's steps until it has the one after which a command fails. Each run has a fresh copy, so none sees what another left. */
export function bisect(parts: BisectParts, row: BisectionRow): Promise<Partial<Findings>> {
  return parts.copies.withDraft(row.id, async (draft) => {
    const frozen = await freeze(parts, row.root_id, join(draft, "frozen"));
    const { steps, hasExpired } = (await parts.checkpoints.threads.run("listSteps", frozen, parts.signal))
      .result;
    let runs = 0;
    await parts.report({ steps: steps.length, runs });
    const clashesAfter = new Map<number, string[]>();
    /** The output, if the command fails once that many steps are taken. */
    const failureAfter = async (count: number): Promise<string | undefined> => {
      const { failure, clashes } = await runAt(parts, row, frozen, steps[count], join(draft, "run"));
      clashesAfter.set(count, clashes);
      await parts.report({ runs: ++runs });
      return failure;
    };

    let output = await failureAfter(steps.length);
    const atStart = steps.length > 0 ? await failureAfter(0) : output;
    if (output === undefined) return { verdict: "passes_now", message: "The command passes now." };
    // A test that the agent wrote fails at the start too, since it wasn't there yet.
    let passes = atStart === undefined ? 0 : await stepsAtLastPass(parts, row, frozen, steps);
    if (
      atStart !== undefined &&
      (passes === 0 || passes === steps.length || (await failureAfter(passes)) !== undefined)
    ) {
      const undone = hasExpired ? "all steps that are still saved" : "all of this chat's changes to files";
      return {
        verdict: "failed_from_start",
        message: `The command failed from the start: it also fails with ${undone} taken back. Dependencies, /tmp and others' changes have no history, so the cause may lie there.`,
        output: atStart,
      };
    }
    let fails = steps.length;
    while (fails - passes > 1) {
      const middle = (passes + fails) >> 1;
      const failure = await failureAfter(middle);
      if (failure === undefined) passes = middle;
      else [fails, output] = [middle, failure];
    }
    const shared = clashesAfter.get(passes)?.filter((path) => !clashesAfter.get(fails)?.includes(path)) ?? [];
    return { verdict: "found", output, ...(await describe(parts, row.root_id, steps, passes, shared)) };
  });
}

/** How many steps were taken when the agent last ran the command with success. */
async function stepsAtLastPass(
  { services }: BisectParts,
  row: BisectionRow,
  { checkpoints }: Frozen,
  steps: Step[],
): Promise<number> {
  const passed = await callsThatPassed(services.db, row.root_id, row.asked.cmd);
  const last = checkpoints.findLast(({ call_ids }) => call_ids.some((id) => passed.includes(id)));
  return steps.filter(({ position }) => position <= (last?.position ?? 0)).length;
}

function errandOf({ services: { sandbox }, signal }: BisectParts, { secrets }: Workspace): Errand {
  return { sandbox, secrets, signal };
}

async function freeze(parts: BisectParts, rootId: string, to: string): Promise<Frozen> {
  const { workspace } = await parts.open();
  const { log, session } = await readRoot(parts.services.db, rootId);
  if (session.workspace.source !== "copy") return freezeFolder(parts, log, workspace, to);
  // While a copy is held it isn't dropped, not even to make room for this search.
  return parts.copies.hold(session.workspace, { workspace, signal: parts.signal }, async (copy) => {
    if (copy.state.status === "dropped") await copy.provide();
    return freezeFolder(parts, log, copy.state.status === "none" ? workspace.project : workspace, to);
  });
}

async function freezeFolder(
  parts: BisectParts,
  { root_id: rootId, epoch, state }: Root["log"],
  from: Workspace,
  to: string,
): Promise<Frozen> {
  const { db } = parts.services;
  const { root, hidden } = from;
  const { problem, repositories } = (
    await parts.copies.threads.run("inspect", { root, hidden }, parts.signal)
  ).result;
  if (problem) throw new Error(`The workspace can't be copied. ${problem}`);
  const [errand, pieces] = [errandOf(parts, from), await partsOf(root, hidden)];
  await parts.copies.room.reserve(2 * (await sizeOf(root, pieces, errand)));
  await mkdir(to);
  await copyFolder({ from, to, parts: pieces, repositories }, errand);
  const checkpoints = await checkpointsOf(db, rootId);
  if (state !== "idle" || (await readRoot(db, rootId)).log.epoch !== epoch)
    throw new Error("The chat went on while its files were being copied. Search again when it is idle.");
  return { root: to, checkpoints };
}

/** Runs the command on the files as they were before `next`, or without it as they are now. */
async function runAt(
  parts: BisectParts,
  { id, asked: { cmd, workdir = ".", timeout_ms = LIMITS.toolDefaultMs } }: BisectionRow,
  frozen: Frozen,
  next: Step | undefined,
  root: string,
): Promise<{ failure?: string; clashes: string[] }> {
  const { sandbox, disk } = parts.services;
  const { workspace: own, confinement } = await parts.open();
  const workspace = own.copiedTo(root);
  try {
    await duplicate({ from: frozen.root, to: root, parts: ["."] }, errandOf(parts, own));
    const rewinding = next && { ...frozen, root, before: next.position };
    const clashes = rewinding
      ? (await parts.checkpoints.threads.run("rewind", rewinding, parts.signal)).result
      : [];
    const folder = await workspace.resolve(workdir);
    if (!existsSync(folder)) return { failure: `There is no folder ${workdir}.`, clashes };
    const timeout = AbortSignal.timeout(timeout_ms);
    const command = { chatId: id, cmd, folder, network: false, restriction: [], member: confinement?.member };
    const run = runCommand(command, {
      workspace,
      sandbox,
      chat: { disk },
      signal: AbortSignal.any([parts.signal, timeout]),
    });
    let output = "";
    let piece = await run.next();
    for (; !piece.done; piece = await run.next()) output = tailOf(output + piece.value, KEPT_CHARS);
    parts.signal.throwIfAborted();
    if (piece.value?.code === "disk_full") throw new Error(piece.value.note);
    if (piece.value?.status === "completed") return { clashes };
    const ending = timeout.aborted ? `[Timed out after ${timeout_ms / 1000} s.]` : (piece.value?.note ?? "");
    return { failure: output + ending, clashes };
  } finally {
    await Promise.all([removeTree(root), sandbox.scratchOf(id).remove()]);
  }
}

async function describe(
  { services }: BisectParts,
  rootId: string,
  steps: Step[],
  index: number,
  sharedPaths: string[],
): Promise<Partial<Findings>> {
  const { callIds: [callId, ...others] = [], taskId = "" } = steps[index] ?? {};
  const { call, prompt } = await readCallWithPrompt(services.db, rootId, { callId: callId ?? "", taskId });
  const together =
    others.length > 0 ? ` ${others.length + 1} calls ran at the same time in it, and this is the first.` : "";
  const shared = sharedPaths[0]
    ? ` Someone else changed the same lines of ${sharedPaths[0]} later, so it may be their change.`
    : "";
  return {
    message: `The command passed before step ${index + 1} of ${steps.length}, and failed after it.${together}${shared}`,
    tool_call_id: callId ?? null,
    task_id: taskId,
    prompt: prompt ? headOf(prompt, KEPT_CHARS) : null,
    call: call ? { name: call.name, arguments: headOf(argumentsToRun(call), KEPT_CHARS) } : null,
  };
}
