import { z } from "zod";
import { chosenFiles, gitStatus, newCommit } from "@/lib/protocol/git";
import { session } from "./fields";
import { operation } from "./operation";

export const getGitStatus = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/git",
    access: "viewers",
    inWorkspace: true,
    summary: "List what isn't committed in the workspace, or with `project` in the project itself",
    params: session,
    query: { project: z.literal("true").optional() },
    reply: gitStatus,
  },
  (visit, { commits }) => commits.status(visit, Boolean(visit.query.project)),
);

export const createCommit = operation(
  {
    method: "POST",
    path: "/api/sessions/{id}/git/commit",
    access: "chat_owner",
    inWorkspace: true,
    summary: "Commit some paths alone, and leave the rest of the index as it is",
    params: session,
    body: newCommit,
    status: 201,
    reply: z.object({ commit: z.object({ id: z.string(), paths: z.array(z.string()) }) }),
  },
  async (visit, { commits }) => ({ commit: await commits.commit(visit, visit.body) }),
);

export const proposeCommitMessage = operation(
  {
    method: "POST",
    path: "/api/sessions/{id}/git/message",
    access: "chat_owner",
    inWorkspace: true,
    summary: "Have the chat's model write a message for such a commit",
    params: session,
    body: chosenFiles,
    reply: z.object({ message: z.string() }),
  },
  async (visit, { commits }) => ({ message: await commits.proposeMessage(visit, visit.body) }),
);
