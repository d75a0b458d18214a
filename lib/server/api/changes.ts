import { z } from "zod";
import { coverage, fileDiff, reversed, review } from "@/lib/protocol/changes";
import { ISOLATIONS } from "@/lib/protocol/choices";
import { edited, hunkUndo } from "@/lib/protocol/files";
import { label, path, redo, undo } from "@/lib/protocol/requests";
import { placeOf } from "./admit";
import { session } from "./fields";
import { operation } from "./operation";

const selection = { task_id: label.optional(), tool_call_id: label.optional() };
const file = { path, from: path.optional().describe("The file that it was renamed from"), ...selection };

export const listChanges = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/changes",
    access: "viewers",
    inWorkspace: true,
    withoutContents: true,
    summary: "List what a call, a task or the whole chat, changed in the workspace",
    params: session,
    query: selection,
    reply: review,
  },
  (visit, { changes }) => changes.review(placeOf(visit), visit.query),
);

export const getDiff = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/changes/diff",
    access: "viewers",
    inWorkspace: true,
    summary: "Read the unified diff of one changed file",
    params: session,
    query: { ...file, whole: z.literal("true").optional() },
    reply: fileDiff,
  },
  (visit, { changes }) => changes.diff(placeOf(visit), { ...visit.query, whole: Boolean(visit.query.whole) }),
);

export const getChangedImage = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/changes/image",
    access: "viewers",
    inWorkspace: true,
    summary: "Read a changed picture as it was before, or after",
    params: session,
    query: {
      ...file,
      side: z.enum(["before", "after"]),
      v: z.coerce.string().optional().describe("Any value, to get past a browser's cache"),
    },
    produces: "image/*",
    isDownload: true,
  },
  async (visit, { changes, files }) =>
    files.savedImage(visit.query.path, await changes.contents(placeOf(visit), visit.query)),
);

export const undoHunk = operation(
  {
    method: "POST",
    path: "/api/sessions/{id}/undo/hunk",
    access: "chat_owner",
    inWorkspace: true,
    summary: "Take back one hunk of a diff, as an edit of the file",
    params: session,
    body: hunkUndo,
    reply: edited,
  },
  (visit, { edits }) => edits.undoHunk(placeOf(visit), visit.body),
);

export const undoChanges = operation(
  {
    method: "POST",
    path: "/api/sessions/{id}/undo",
    access: "chat_owner",
    inWorkspace: true,
    summary: "Put back what a task and the chat's later ones changed, or one call alone",
    params: session,
    body: undo,
    reply: reversed,
  },
  (visit, { changes }) => changes.undo(placeOf(visit), visit.body),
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
  (visit, { changes }) => changes.redo(placeOf(visit), visit.body),
);

export const getCoverage = operation(
  {
    method: "GET",
    path: "/api/coverage",
    access: "signed_in",
    summary:
      "Whether commands get checkpoints in a folder, and with `isolation=copy` whether it can be copied",
    query: { path, isolation: z.enum(ISOLATIONS).optional() },
    reply: coverage,
  },
  async ({ person, query }, { access, changes }) =>
    changes.coverage(await access.folderFor(person, query.path), { withCopy: query.isolation === "copy" }),
);
