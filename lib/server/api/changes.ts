import { coverage, fileDiff, reversed, review } from "@/lib/protocol/changes";
import { label, path, redo, undo } from "@/lib/protocol/requests";
import { session } from "./fields";
import { operation } from "./operation";

export const listChanges = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/changes",
    access: "viewers",
    inWorkspace: true,
    withoutContents: true,
    summary: "List what a task, or the whole chat, changed in the workspace",
    params: session,
    query: { task_id: label.optional() },
    reply: review,
  },
  ({ chat, workspace, query }, { changes }) => changes.review({ id: chat.id, workspace }, query.task_id),
);

export const getDiff = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/changes/diff",
    access: "viewers",
    inWorkspace: true,
    summary: "Read the unified diff of one changed file",
    params: session,
    query: { path, task_id: label.optional() },
    reply: fileDiff,
  },
  ({ chat, workspace, query }, { changes }) =>
    changes.diff({ id: chat.id, workspace }, query.path, query.task_id),
);

export const undoChanges = operation(
  {
    method: "POST",
    path: "/api/sessions/{id}/undo",
    access: "chat_owner",
    inWorkspace: true,
    summary: "Put back what a task and the chat's later ones changed",
    params: session,
    body: undo,
    reply: reversed,
  },
  ({ chat, workspace, body }, { changes }) => changes.undo({ id: chat.id, workspace }, body),
);

export const redoChanges = operation(
  {
    method: "POST",
    path: "/api/sessions/{id}/redo",
    access: "chat_owner",
    inWorkspace: true,
    summary: "Reverse an undo",
    params: session,
    body: redo,
    reply: reversed,
  },
  ({ chat, workspace, body }, { changes }) => changes.redo({ id: chat.id, workspace }, body),
);

export const getCoverage = operation(
  {
    method: "GET",
    path: "/api/coverage",
    access: "signed_in",
    summary: "Whether commands get checkpoints in a folder",
    query: { path },
    reply: coverage,
  },
  async ({ person, query }, { access, changes }) =>
    changes.coverage(await access.folderFor(person, query.path)),
);
