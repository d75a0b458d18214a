import { coverage, fileDiff, restored, review } from "@/lib/protocol/changes";
import { label, path, redo, undo } from "@/lib/protocol/requests";
import { session } from "./fields";
import { operation } from "./operation";

export const listChanges = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/changes",
    summary: "List what a task, or the whole chat, changed in the workspace",
    params: session,
    query: { task_id: label.optional() },
    reply: review,
  },
  ({ params, query }, { changes }) => changes.review(params.id, query.task_id),
);

export const getDiff = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/changes/diff",
    summary: "Read the unified diff of one changed file",
    params: session,
    query: { path, task_id: label.optional() },
    reply: fileDiff,
  },
  ({ params, query }, { changes }) => changes.diff(params.id, query.path, query.task_id),
);

export const undoChanges = operation(
  {
    method: "POST",
    path: "/api/sessions/{id}/undo",
    summary: "Put back what a task and the chat's later ones changed",
    params: session,
    body: undo,
    reply: restored,
  },
  ({ params, body }, { changes }) => changes.undo(params.id, body),
);

export const redoChanges = operation(
  {
    method: "POST",
    path: "/api/sessions/{id}/redo",
    summary: "Reverse an undo",
    params: session,
    body: redo,
    reply: restored,
  },
  ({ params, body }, { changes }) => changes.redo(params.id, body),
);

export const getCoverage = operation(
  {
    method: "GET",
    path: "/api/coverage",
    summary: "Whether commands get checkpoints in a folder",
    query: { path },
    reply: coverage,
  },
  ({ query }, { changes }) => changes.coverage(query.path),
);
