import { z } from "zod";
import { history } from "@/lib/protocol/events";
import { linkedChat, newShare, shareInfo } from "@/lib/protocol/people";
import { historyPage, session, uuid } from "./fields";
import { operation } from "./operation";

const link = { code: z.string().regex(/^[\da-f]{64}$/) };

export const listShares = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/shares",
    access: "chat_owner",
    summary: "List the colleagues and links that a chat is shared with",
    params: session,
    reply: z.object({ shares: z.array(shareInfo) }),
  },
  async ({ chat, request }, { shares, address }) => ({
    shares: await shares.list(chat, address.publicOrigin(request.headers)),
  }),
);

export const createShare = operation(
  {
    method: "POST",
    path: "/api/sessions/{id}/shares",
    access: "chat_owner",
    summary: "Share a chat with a colleague, or make a read-only link to it as it is now",
    params: session,
    body: newShare,
    status: 201,
    reply: z.object({ share: shareInfo }),
  },
  async ({ chat, body, request }, { shares, address }) => ({
    share: await shares.create(chat, body, address.publicOrigin(request.headers)),
  }),
);

export const deleteShare = operation(
  {
    method: "DELETE",
    path: "/api/sessions/{id}/shares/{share_id}",
    access: "chat_owner",
    summary: "Revoke a share",
    params: { ...session, share_id: uuid },
    status: 204,
  },
  ({ chat, params }, { shares }) => shares.revoke(chat, params.share_id),
);

export const getLink = operation(
  {
    method: "GET",
    path: "/api/links/{code}",
    access: "anyone",
    summary: "Read what a link is to",
    params: link,
    reply: z.object({ chat: linkedChat }),
  },
  async ({ params }, { shares }) => ({ chat: await shares.describeLink(params.code) }),
);

export const getHistoryOfLink = operation(
  {
    method: "GET",
    path: "/api/links/{code}/messages",
    access: "anyone",
    summary: "Read the messages that a chat had when its link was made",
    params: link,
    query: historyPage,
    reply: history,
  },
  ({ params, query }, { shares }) => shares.historyOfLink(params.code, query),
);

export const getImageOfLink = operation(
  {
    method: "GET",
    path: "/api/links/{code}/attachments/{attachment_id}",
    access: "anyone",
    summary: "Read a picture in one of those messages",
    params: { ...link, attachment_id: uuid },
    produces: "image/*",
  },
  ({ params }, { shares }) => shares.imageOfLink(params.code, params.attachment_id),
);
