import { z } from "zod";
import { namedUser } from "@/lib/protocol/payloads";
import { inviteInfo, issuedCode, managedUser, newInvite, userChanges } from "@/lib/protocol/people";
import { noBody } from "@/lib/protocol/requests";
import { uuid } from "./fields";
import { operation } from "./operation";

export const listColleagues = operation(
  {
    method: "GET",
    path: "/api/colleagues",
    access: "signed_in",
    summary: "List the people to share a chat with",
    reply: z.object({ colleagues: z.array(namedUser) }),
  },
  async ({ person }, { team }) => ({ colleagues: await team.colleaguesOf(person) }),
);

export const listUsers = operation(
  {
    method: "GET",
    path: "/api/users",
    access: "admins",
    summary: "List people with their limits and this month's usage",
    reply: z.object({ users: z.array(managedUser) }),
  },
  async (_, { team }) => ({ users: await team.list() }),
);

export const updateUser = operation(
  {
    method: "PATCH",
    path: "/api/users/{user_id}",
    access: "admins",
    summary: "Change a person's role or limits, or disable them",
    params: { user_id: uuid },
    body: userChanges,
    reply: z.object({ user: managedUser }),
  },
  async ({ params, body }, { team }) => ({ user: await team.update(params.user_id, body) }),
);

export const createReset = operation(
  {
    method: "POST",
    path: "/api/users/{user_id}/reset",
    access: "admins",
    summary: "Issue a link with which a person sets a new password",
    params: { user_id: uuid },
    body: noBody,
    status: 201,
    reply: z.object({ reset: issuedCode }),
  },
  async ({ person, params, request }, { team, address }) => ({
    reset: await team.issueReset(person, params.user_id, address.publicOrigin(request.headers)),
  }),
);

export const listInvites = operation(
  {
    method: "GET",
    path: "/api/invites",
    access: "admins",
    summary: "List the open invites, without their codes",
    reply: z.object({ invites: z.array(inviteInfo) }),
  },
  async (_, { team }) => ({ invites: await team.invites() }),
);

export const createInvite = operation(
  {
    method: "POST",
    path: "/api/invites",
    access: "admins",
    summary: "Issue an invite for one person",
    body: newInvite,
    status: 201,
    reply: z.object({ invite: inviteInfo.extend(issuedCode.shape) }),
  },
  async ({ person, body, request }, { team, address }) => ({
    invite: await team.invite(person, body, address.publicOrigin(request.headers)),
  }),
);

export const deleteInvite = operation(
  {
    method: "DELETE",
    path: "/api/invites/{invite_id}",
    access: "admins",
    summary: "Revoke an invite",
    params: { invite_id: uuid },
    status: 204,
  },
  ({ params }, { team }) => team.revokeInvite(params.invite_id),
);
