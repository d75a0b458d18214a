import { z } from "zod";
import { fileDiff } from "@/lib/protocol/changes";
import { copyList, copyStatus, transferred } from "@/lib/protocol/copies";
import { apply, newBranch, noBody, path, unapply } from "@/lib/protocol/requests";
import { placeOf } from "./admit";
import { session } from "./fields";
import { operation } from "./operation";

export const getCopy = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/copy",
    access: "viewers",
    inWorkspace: true,
    withoutContents: true,
    summary: "Look at a chat's copy: what it holds, and how far its project has moved on",
    params: session,
    reply: copyStatus,
  },
  (visit, { transfers }) => transfers.status(placeOf(visit)),
);

export const getUnappliedDiff = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/copy/diff",
    access: "viewers",
    inWorkspace: true,
    summary: "Read the unified diff of one file that isn't applied",
    params: session,
    query: { path },
    reply: fileDiff,
  },
  (visit, { transfers }) => transfers.diff(placeOf(visit), visit.query.path),
);

export const applyCopy = operation(
  {
    method: "POST",
    path: "/api/sessions/{id}/apply",
    access: "chat_owner",
    inWorkspace: true,
    summary: "Merge the chat's changes into its project, all or nothing",
    params: session,
    body: apply,
    reply: transferred,
  },
  (visit, { transfers }) => transfers.apply(placeOf(visit), visit.body),
);

export const unapplyCopy = operation(
  {
    method: "POST",
    path: "/api/sessions/{id}/unapply",
    access: "chat_owner",
    inWorkspace: true,
    summary: "Take an Apply back out of the project",
    params: session,
    body: unapply,
    reply: transferred,
  },
  (visit, { transfers }) => transfers.unapply(placeOf(visit), visit.body),
);

export const updateCopy = operation(
  {
    method: "POST",
    path: "/api/sessions/{id}/update",
    access: "chat_owner",
    inWorkspace: true,
    summary: "Merge the project's newer changes into the copy",
    params: session,
    body: noBody,
    reply: transferred,
  },
  (visit, { transfers }) => transfers.update(placeOf(visit)),
);

export const createBranch = operation(
  {
    method: "POST",
    path: "/api/sessions/{id}/branch",
    access: "chat_owner",
    inWorkspace: true,
    summary: "Bring the copy's commits into the project's repository as a new branch",
    params: session,
    body: newBranch,
    status: 201,
    reply: z.object({
      branch: z.object({
        name: z.string(),
        commits: z.array(z.string()).describe("Its tip in each repository"),
      }),
    }),
  },
  async (visit, { transfers }) => ({ branch: await transfers.branch(placeOf(visit), visit.body.name) }),
);

export const listCopies = operation(
  {
    method: "GET",
    path: "/api/copies",
    access: "signed_in",
    summary: "List the room that one's chats' copies take",
    reply: copyList,
  },
  ({ person }, { copies }) => copies.list(person.id),
);
