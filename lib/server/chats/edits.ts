import { relative } from "node:path";
import type { PlannedEdit } from "@/lib/checkpoints/editing";
import type { Done } from "@/lib/checkpoints/threads";
import { Refused } from "@/lib/protocol/errors";
import type { Edited, FileEdit, HunkUndo } from "@/lib/protocol/files";
import type { FileEdited } from "@/lib/protocol/messages";
import { addCheckpoint } from "@/lib/store/checkpoints";
import { taskInProgress } from "@/lib/store/directives/prompts";
import { beginPlanned } from "@/lib/store/directives/tasks";
import type { Workspace } from "@/lib/tools/files/workspace";
import type { CheckpointStore } from "../checkpoints/store";
import type { Copies } from "../copies/copies";
import type { Services } from "../services";
import type { Supervisor } from "../tasks/supervisor";
import type { Changes, ChatAtWork, OpenChat } from "./changes";
import { requireEnding } from "./ending";

interface EditParts {
  services: Services;
  checkpoints: CheckpointStore;
  supervisor: Supervisor;
  copies: Copies;
  changes: Changes;
}

/** A person's own changes to a chat's files. Each is saved as a file tool's call is, so Review shows it and undo takes it back. */
export class Edits {
  constructor(private readonly parts: EditParts) {}

  write(place: ChatAtWork, { path, content, hash }: FileEdit): Promise<Edited> {
    return this.edit(place, { by: "typing" }, async ({ checkpoints }, workspace) => {
      const { root } = workspace;
      const inside = relative(root, await workspace.resolve(path));
      return this.parts.checkpoints.threads.run("planEdit", {
        root,
        checkpoints,
        path: inside,
        content,
        hash,
      });
    });
  }

  undoHunk(place: ChatAtWork, asked: HunkUndo): Promise<Edited> {
    const { changes, checkpoints } = this.parts;
    return this.edit(place, { by: "hunk", task_id: asked.task_id }, async (chat, { root }) =>
      checkpoints.threads.run("planHunkUndo", { ...(await changes.fileIn(chat, asked)), root }),
    );
  }

  /** Unless a task is named, the edit counts among the changes of the last one that changed the file, or else stands alone. */
  private edit(
    place: ChatAtWork,
    about: { by: FileEdited["by"]; task_id?: string },
    plan: (chat: OpenChat, workspace: Workspace) => Promise<Done<PlannedEdit>>,
  ): Promise<Edited> {
    const { services, checkpoints: store, supervisor, copies, changes } = this.parts;
    return changes.withChat(place, async (chat) => {
      const { root_id, state, head } = chat.state.log;
      if (state !== "idle") throw taskInProgress("Stop it, or wait until it is idle.");
      const workspace = await copies.reached(place.stored, place.workspace, "write");
      const id = crypto.randomUUID();
      const { hash, task_id, begun } = await store.save(
        () => plan(chat, workspace),
        async (tx, { path, hash, taskId, record }) => {
          const task_id = about.task_id ?? taskId ?? id;
          if (!record) return { hash, task_id, begun: undefined };
          const saved = { task_id, workspace: workspace.root, record };
          const directive = {
            type: "edit",
            key: id,
            status: "waiting",
            body: { by: about.by, ...saved },
          } as const;
          const begun = await beginPlanned(tx, chat.state, directive, services.instanceId);
          const now = new Date();
          const row = { ...saved, root_id, id, path, call_ids: [id], began_at: now, ended_at: now };
          await addCheckpoint(tx, { ...row, kind: "file", is_open: true });
          return { hash, task_id, begun };
        },
      );
      if (!begun) return { edit_id: null, task_id: null, hash };

      await supervisor.begin(begun, "ended");
      const ending = await requireEnding<FileEdited>(services.db, root_id, { id, after: head });
      if (ending.error) throw new Refused(409, ending.code ?? "restore_failed", ending.error);
      await store.keepWithinCap(root_id);
      return { edit_id: id, task_id, hash };
    });
  }
}
