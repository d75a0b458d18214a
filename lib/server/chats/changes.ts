import { gapOf } from "@/lib/checkpoints/coverage";
import type { Checkpoint } from "@/lib/checkpoints/history";
import type { Prepared, Reversal } from "@/lib/checkpoints/reviewing";
import { KeyedLock } from "@/lib/common/keyed-lock";
import { formatCount } from "@/lib/common/text";
import type { Coverage, FileDiff, Reversed, Review } from "@/lib/protocol/changes";
import { notFound, Refused } from "@/lib/protocol/errors";
import type { Redo, Undo } from "@/lib/protocol/requests";
import { addCheckpoint, checkpointsOf, lastTreeOf, openCheckpoints } from "@/lib/store/checkpoints";
import type { Changed } from "@/lib/store/directives/change-root";
import { taskInProgress } from "@/lib/store/directives/prompts";
import { type Root, readRoot } from "@/lib/store/directives/read-root";
import { beginReversal } from "@/lib/store/directives/tasks";
import { readUndo } from "@/lib/store/log/read";
import { taskStarts } from "@/lib/store/log/task-starts";
import type { Workspace } from "@/lib/tools/files/workspace";
import { Ledger } from "../checkpoints/ledger";
import type { CheckpointStore } from "../checkpoints/store";
import type { Services } from "../services";
import type { Supervisor } from "../tasks/supervisor";

interface ChatAtWork {
  id: string;
  workspace: Workspace;
}

interface OpenChat {
  state: Root;
  root: string;
  checkpoints: Checkpoint[];
  hasOpenCall: boolean;
}

const PATHS_IN_MESSAGE = 20;
const WAIT_FOR_DATABASE_MS = 10 * 60_000;

/** Reviewing what a chat did to its workspace, and taking that back. */
export class Changes {
  /** Requests take turns in a chat, so that a double click finds the first one's work done, and one chat can't take every thread. */
  private readonly turns = new KeyedLock();

  constructor(
    private readonly services: Services,
    private readonly store: CheckpointStore,
    private readonly supervisor: Supervisor,
  ) {}

  review(place: ChatAtWork, given: string | undefined): Promise<Review> {
    return this.withChat(place, async ({ root, checkpoints }) => {
      const taskId = given && (await this.findTask(place.id, checkpoints, given)).taskId;
      return (await this.store.threads.run("review", { root, checkpoints, taskId })).result;
    });
  }

  diff(place: ChatAtWork, path: string, given: string | undefined): Promise<FileDiff> {
    return this.withChat(place, async ({ root, checkpoints }) => {
      const taskId = given && (await this.findTask(place.id, checkpoints, given)).taskId;
      const { result } = await this.store.threads.run("diff", { root, checkpoints, taskId, path });
      if (!result) throw notFound("changed file");
      return result;
    });
  }

  undo(
    place: ChatAtWork,
    { task_id, paths, force = false, dry_run: dryRun = false }: Undo,
  ): Promise<Reversed> {
    return this.withChat(place, async (chat) => {
      const { taskId, from } = await this.findTask(place.id, chat.checkpoints, task_id);
      const { root, checkpoints } = chat;
      return this.reverse(
        chat,
        { root, checkpoints, undoFrom: from, paths, force, dryRun, capBytes: this.store.capBytes },
        { task_id: taskId },
      );
    });
  }

  redo(place: ChatAtWork, { undo_id, force = false, dry_run: dryRun = false }: Redo): Promise<Reversed> {
    return this.withChat(place, async (chat) => {
      const { root, checkpoints } = chat;
      const undo = checkpoints.find(({ id, kind }) => id === undo_id && kind === "undo");
      if (!undo) throw notFound("undo");
      const reversed = await this.reverse(
        chat,
        { root, checkpoints, redo: undo.position, force, dryRun, capBytes: this.store.capBytes },
        { task_id: undo.task_id, undo_id },
      );
      return { ...reversed, undo_id };
    });
  }

  async coverage({ root, hidden }: Workspace): Promise<Coverage> {
    const { db } = this.services;
    const scope = { root, hidden, capBytes: this.store.capBytes, previous: await lastTreeOf(db, root) };
    const { result } = await this.turns.hold("coverage", () => this.store.threads.run("survey", scope));
    return { not_covered: result ? [gapOf(".", result)] : [] };
  }

  private withChat<T>(
    { id: rootId, workspace }: ChatAtWork,
    work: (chat: OpenChat) => Promise<T>,
  ): Promise<T> {
    const { db } = this.services;
    return this.turns.hold(rootId, async () => {
      const leftOpen = await openCheckpoints(db, rootId);
      const state = await readRoot(db, rootId);
      if (leftOpen.length > 0 && state.log.state === "idle")
        await new Ledger({
          db,
          store: this.store,
          rootId,
          workspace,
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

  /** `from` is the position of the first checkpoint of that task or a later one. A steer's id names the task that it joined. */
  private async findTask(
    rootId: string,
    checkpoints: Checkpoint[],
    given: string,
  ): Promise<{ taskId: string; from: number }> {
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
    about: { task_id: string; undo_id?: string },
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
        const { refusal, record, taskIds = [] } = prepared;
        if (refusal) throw refusalOf(refusal);
        if (!record) return prepared;
        const body = {
          action: kind,
          undo_id: about.undo_id ?? id,
          task_id: about.task_id,
          task_ids: taskIds,
          ...(reversal.paths && { partial: true as const }),
          workspace: reversal.root,
          record,
        };
        begun = await beginReversal(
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
    const outcome = await readUndo(db, root_id, { id, after: state.log.head });
    if (!outcome)
      throw new Refused(503, "handed_over", "The server is stopping. The next one to start completes this.");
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

function refusalOf({ code, paths }: NonNullable<Prepared["refusal"]>): Refused {
  const more =
    paths.length > PATHS_IN_MESSAGE ? ` and ${formatCount(paths.length - PATHS_IN_MESSAGE)} more` : "";
  const named = paths.slice(0, PATHS_IN_MESSAGE).join(", ") + more;
  const messages = {
    expired: gapOf(".", "expired").reason,
    unknown_path: `This chat didn't change ${named}.`,
    conflict: `Someone else changed ${named} too, so nothing was written. With force, their changes are overwritten.`,
    blocked: `Weft can't save what is at ${named} now, so nothing was written. Make it readable or move it away, and try again with force.`,
    in_use: `A running program has ${named} open, so nothing was written. Close that program, and try again.`,
    journal_applied: `SQLite has since moved the changes in ${named} into its database, where no undo can take them back. Nothing was written.`,
    later_undo: `A later undo took ${named} further back. Redo that one first.`,
  };
  return new Refused(code === "unknown_path" ? 400 : 409, code, messages[code], { paths });
}
