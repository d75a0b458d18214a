import { gapOf } from "@/lib/checkpoints/coverage";
import { type Checkpoint, isEdit } from "@/lib/checkpoints/history";
import type { Reversal } from "@/lib/checkpoints/reversing";
import type { FileInPart } from "@/lib/checkpoints/reviewing";
import { KeyedLock } from "@/lib/common/keyed-lock";
import type { Coverage, FileDiff, Reversed, Review } from "@/lib/protocol/changes";
import { notFound, Refused } from "@/lib/protocol/errors";
import type { FilesReversed } from "@/lib/protocol/messages";
import type { Redo, Undo } from "@/lib/protocol/requests";
import { addCheckpoint, checkpointsOf, lastTreeOf, openCheckpoints } from "@/lib/store/checkpoints";
import type { Changed } from "@/lib/store/directives/change-root";
import { taskInProgress } from "@/lib/store/directives/prompts";
import { type Root, readRoot } from "@/lib/store/directives/read-root";
import { beginPlanned } from "@/lib/store/directives/tasks";
import { callsWithin } from "@/lib/store/log/read";
import { taskStarts } from "@/lib/store/log/task-starts";
import type { StoredWorkspace } from "@/lib/store/sessions/workspaces";
import type { Workspace } from "@/lib/tools/files/workspace";
import { Ledger } from "../checkpoints/ledger";
import type { CheckpointStore } from "../checkpoints/store";
import type { Copies } from "../copies/copies";
import type { Services } from "../services";
import type { Supervisor } from "../tasks/supervisor";
import { requireEnding } from "./ending";

export interface ChatAtWork {
  id: string;
  stored: StoredWorkspace;
  workspace: Workspace;
}

export interface OpenChat {
  state: Root;
  root: string;
  checkpoints: Checkpoint[];
  hasOpenCall: boolean;
}

/** A call counts before a task. */
interface Selection {
  task_id?: string;
  tool_call_id?: string;
}

type FileSelection = Selection & { path: string; from?: string };

interface Part {
  taskId: string;
  /** The position of its first checkpoint. */
  from: number;
  calls?: string[];
}

const WAIT_FOR_DATABASE_MS = 10 * 60_000;

/** Reviewing what a chat did to its workspace, and taking that back. */
export class Changes {
  /** Requests take turns in a chat, so that a double click finds the first one's work done, and one chat can't take every thread. */
  private readonly turns = new KeyedLock();

  constructor(
    private readonly services: Services,
    private readonly store: CheckpointStore,
    private readonly supervisor: Supervisor,
    private readonly copies: Copies,
  ) {}

  review(place: ChatAtWork, selection: Selection): Promise<Review> {
    return this.withChat(place, async ({ root, checkpoints }) => {
      const part = await this.findPart(place.id, checkpoints, selection);
      // While a copy is away, `root` is the project, where the same files mean something else.
      const skipsConflicts = place.workspace.isCopy && root === place.workspace.project.root;
      return (await this.store.threads.run("review", { root, checkpoints, ...part, skipsConflicts })).result;
    });
  }

  diff(place: ChatAtWork, file: FileSelection & { whole?: boolean }): Promise<FileDiff> {
    return this.withChat(place, async (chat) => {
      const { result } = await this.store.threads.run("diff", await this.fileIn(chat, file));
      if (!result) throw notFound("changed file");
      return result;
    });
  }

  contents(place: ChatAtWork, file: FileSelection & { side: "before" | "after" }): Promise<Buffer> {
    return this.withChat(place, async (chat) => {
      const { result } = await this.store.threads.run("contents", await this.fileIn(chat, file));
      if (!result) throw notFound("saved file");
      return Buffer.from(result);
    });
  }

  undo(
    place: ChatAtWork,
    { paths, force = false, dry_run: dryRun = false, ...selection }: Undo,
  ): Promise<Reversed> {
    return this.withChat(place, async (chat) => {
      const { checkpoints } = chat;
      const part = await this.findPart(place.id, checkpoints, selection);
      if (!part) throw notFound("task in this chat");
      const { taskId, from, calls } = part;
      const root = await this.rootToWrite(place, checkpoints);
      return this.reverse(
        chat,
        { root, checkpoints, undoFrom: from, calls, paths, force, dryRun, capBytes: this.store.capBytes },
        { task_id: taskId, tool_call_id: selection.tool_call_id },
      );
    });
  }

  redo(place: ChatAtWork, { undo_id, force = false, dry_run: dryRun = false }: Redo): Promise<Reversed> {
    return this.withChat(place, async (chat) => {
      const { checkpoints } = chat;
      const undo = checkpoints.find(({ id, kind }) => id === undo_id && kind === "undo");
      if (!undo) throw notFound("undo");
      const root = await this.rootToWrite(place, checkpoints);
      const reversed = await this.reverse(
        chat,
        { root, checkpoints, redo: undo.position, force, dryRun, capBytes: this.store.capBytes },
        { task_id: undo.task_id, undo_id },
      );
      return { ...reversed, undo_id };
    });
  }

  async coverage(workspace: Workspace, { withCopy }: { withCopy: boolean }): Promise<Coverage> {
    const { root, hidden } = workspace;
    const { db } = this.services;
    const scope = { root, hidden, capBytes: this.store.capBytes, previous: await lastTreeOf(db, root) };
    const { result } = await this.turns.hold("coverage", () => this.store.threads.run("survey", scope));
    const why_no_copy = withCopy
      ? await this.turns.hold("copy", () => this.copies.whyNoCopy(workspace))
      : undefined;
    return { not_covered: result ? [gapOf(".", result)] : [], why_no_copy };
  }

  /** A chat without checkpoints has nothing to write, and so needs no copy. */
  private async rootToWrite({ stored, workspace }: ChatAtWork, checkpoints: Checkpoint[]): Promise<string> {
    return (checkpoints.length > 0 ? await this.copies.reached(stored, workspace, "write") : workspace).root;
  }

  /** Gives `work` the chat's checkpoints, with no other request in between. */
  withChat<T>({ id: rootId, workspace }: ChatAtWork, work: (chat: OpenChat) => Promise<T>): Promise<T> {
    const { db } = this.services;
    return this.turns.hold(rootId, async () => {
      const leftOpen = await openCheckpoints(db, rootId);
      const state = await readRoot(db, rootId);
      if (leftOpen.length > 0 && state.log.state === "idle")
        await new Ledger({
          db,
          store: this.store,
          rootId,
          workspace: () => workspace,
          taskId: "",
          givenUp: AbortSignal.timeout(WAIT_FOR_DATABASE_MS),
        }).closeLeftOpen(leftOpen);
      return work({
        state,
        root: workspace.root,
        checkpoints: await checkpointsOf(db, rootId),
        hasOpenCall: leftOpen.length > 0,
      });
    });
  }

  /** What a routine needs to find one file's change. */
  async fileIn<File extends FileSelection>(
    { state, root, checkpoints }: OpenChat,
    file: File,
  ): Promise<File & FileInPart> {
    const { taskId, calls } = (await this.findPart(state.log.root_id, checkpoints, file)) ?? {};
    return { ...file, root, checkpoints, taskId, calls };
  }

  private async findPart(
    rootId: string,
    checkpoints: Checkpoint[],
    { task_id, tool_call_id }: Selection,
  ): Promise<Part | undefined> {
    const edit = checkpoints.find(
      (checkpoint) => checkpoint.id === (tool_call_id ?? task_id) && isEdit(checkpoint),
    );
    if (edit) return { taskId: edit.task_id, from: edit.position, calls: [edit.id] };
    if (!tool_call_id) return task_id ? this.findTask(rootId, checkpoints, task_id) : undefined;
    const calls = await callsWithin(this.services.db, rootId, tool_call_id);
    if (calls.length === 0) throw notFound("tool call in this chat");
    const first = checkpoints.find(({ call_ids }) => call_ids.some((id) => calls.includes(id)));
    if (!first)
      throw new Refused(
        409,
        "no_checkpoint",
        "This call has no checkpoint of its own. Undo its task instead.",
      );
    return { taskId: first.task_id, from: first.refers_to ?? first.position, calls };
  }

  /** A task without checkpoints begins where the next one does. A steer's id names the task that it joined. */
  private async findTask(rootId: string, checkpoints: Checkpoint[], given: string): Promise<Part> {
    const firstOf = (ids: string[]): Checkpoint | undefined =>
      checkpoints.find(({ task_id, kind }) => kind !== "undo" && kind !== "redo" && ids.includes(task_id));
    const own = firstOf([given]);
    if (own) return { taskId: given, from: own.position };
    const tasks = await taskStarts(this.services.connection, rootId);
    const index = tasks.findIndex(({ task_id, steerIds }) => task_id === given || steerIds.includes(given));
    const task = tasks[index];
    const isWaiting = !task && (await readRoot(this.services.db, rootId, given)).promptStatus;
    if (!task && !isWaiting) throw notFound("task in this chat");
    const first = task && firstOf(tasks.slice(index).map(({ task_id }) => task_id));
    return { taskId: task?.task_id ?? given, from: first?.position ?? Number.MAX_SAFE_INTEGER };
  }

  private async reverse(
    { state, hasOpenCall }: OpenChat,
    reversal: Reversal,
    about: { task_id: string; tool_call_id?: string; undo_id?: string },
  ): Promise<Reversed> {
    const { db, instanceId } = this.services;
    const { root_id } = state.log;
    const isBusy = state.log.state !== "idle";
    if (isBusy && !reversal.dryRun) throw taskInProgress("Stop it, or wait until it is idle.");
    const id = crypto.randomUUID();
    const [kind, refers_to] =
      "redo" in reversal ? (["redo", reversal.redo] as const) : (["undo", reversal.undoFrom] as const);
    let begun: Changed | undefined;
    const { changes, total, not_covered } = await this.store.save(
      () => this.store.threads.run("prepare", reversal),
      async (tx, prepared) => {
        const { record, taskIds = [] } = prepared;
        if (!record) return prepared;
        const body = {
          action: kind,
          undo_id: about.undo_id ?? id,
          task_id: about.task_id,
          task_ids: taskIds,
          tool_call_id: about.tool_call_id,
          ...((reversal.paths || about.tool_call_id) && { partial: true as const }),
          workspace: reversal.root,
          record,
        };
        begun = await beginPlanned(
          tx,
          state,
          { type: "reversal", key: id, status: "waiting", body },
          instanceId,
        );
        const now = new Date();
        const row = {
          root_id,
          id,
          task_id: about.task_id,
          kind,
          refers_to,
          workspace: reversal.root,
          record,
        };
        await addCheckpoint(tx, { ...row, is_open: true, began_at: now, ended_at: now });
        return prepared;
      },
    );
    if (!begun)
      return {
        undo_id: null,
        changes,
        total,
        not_covered,
        ...(isBusy && hasOpenCall && { unfinished: true }),
      };

    await this.supervisor.begin(begun, "ended");
    const outcome = await requireEnding<FilesReversed>(db, root_id, { id, after: state.log.head });
    if (outcome.error) throw new Refused(409, "restore_failed", outcome.error);
    await this.store.keepWithinCap(root_id);
    return {
      undo_id: id,
      changes: changes.filter(({ path }) => !outcome.skipped?.includes(path)),
      total,
      not_covered,
    };
  }
}
