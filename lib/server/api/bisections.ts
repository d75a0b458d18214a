import { z } from "zod";
import { bisection } from "@/lib/protocol/copies";
import { newBisection } from "@/lib/protocol/requests";
import { session } from "./fields";
import { operation } from "./operation";

export const beginBisection = operation(
  {
    method: "POST",
    path: "/api/sessions/{id}/bisect",
    access: "chat_owner",
    summary: "Search the chat's steps for the one after which a command fails",
    params: session,
    body: newBisection,
    status: 202,
    reply: z.object({ bisect: bisection }),
  },
  async ({ person, chat, body }, { bisections }) => ({
    bisect: await bisections.begin({ person, chat }, body),
  }),
);

export const getBisection = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/bisect",
    access: "chat_owner",
    summary: "Read the latest such search",
    params: session,
    reply: z.object({ bisect: bisection.nullable() }),
  },
  async ({ chat }, { bisections }) => ({ bisect: await bisections.read(chat.id) }),
);

export const stopBisection = operation(
  {
    method: "DELETE",
    path: "/api/sessions/{id}/bisect",
    access: "chat_owner",
    summary: "Stop that search",
    params: session,
    status: 204,
  },
  ({ chat }, { bisections }) => bisections.stop(chat.id),
);
