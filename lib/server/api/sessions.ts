import { z } from "zod";
import { fork, newSession, sessionChanges } from "@/lib/protocol/requests";
import { searchPage, sessionDetail, sessionPage, versionedPrompt } from "@/lib/protocol/resources";
import { session, wholeNumber } from "./fields";
import { operation } from "./operation";

export const listSessions = operation(
  {
    method: "GET",
    path: "/api/sessions",
    summary: "List chats, or search their titles and messages",
    query: {
      q: z.string().max(500).optional(),
      limit: wholeNumber(1, 500).default(50),
      before: z.string().optional(),
    },
    reply: sessionPage,
  },
  ({ query }, { chats }) => chats.list(query),
);

export const searchMessages = operation(
  {
    method: "GET",
    path: "/api/search",
    summary: "Find every message, command, output and file name that holds some words, newest first",
    query: {
      q: z.string().max(500).default(""),
      limit: wholeNumber(1, 500).default(30),
      before: z.string().optional(),
    },
    reply: searchPage,
  },
  ({ query }, { search }) => search.find(query),
);

export const createSession = operation(
  {
    method: "POST",
    path: "/api/sessions",
    summary: "Make a chat",
    body: newSession,
    status: 201,
    reply: sessionDetail,
  },
  ({ body }, { chats }) => chats.create(body),
);

export const getSession = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}",
    summary: "Read a chat's settings, state and waiting prompts",
    params: session,
    reply: sessionDetail,
  },
  ({ params }, { chats }) => chats.read(params.id),
);

export const updateSession = operation(
  {
    method: "PATCH",
    path: "/api/sessions/{id}",
    summary: "Change a chat's settings",
    params: session,
    body: sessionChanges,
    reply: sessionDetail,
  },
  ({ params, body }, { chats }) => chats.update(params.id, body),
);

export const deleteSession = operation(
  {
    method: "DELETE",
    path: "/api/sessions/{id}",
    summary: "Delete a chat, with its versions, subagents, attachments and checkpoints",
    params: session,
    status: 204,
  },
  ({ params }, { chats }) => chats.delete(params.id),
);

export const forkSession = operation(
  {
    method: "POST",
    path: "/api/sessions/{id}/fork",
    summary: "Copy a chat up to a message",
    params: session,
    body: fork,
    status: 201,
    reply: sessionDetail,
  },
  ({ params, body }, { chats }) => chats.fork(params.id, body),
);

export const listVersions = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/versions",
    summary: "List the prompts of a chat that have other versions",
    params: session,
    reply: z.object({ prompts: z.array(versionedPrompt) }),
  },
  async ({ params }, { chats }) => ({ prompts: await chats.versions(params.id) }),
);
