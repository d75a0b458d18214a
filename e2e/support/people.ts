import { Api } from "./api-client";
import { test as base, expect } from "./fixtures";

export const PASSWORD = "correct horse";

export const stranger = ({ url }) => new Api(url, {});
export const cookieOf = ({ headers }) => ({ cookie: headers.get("set-cookie").split(";")[0] });
export const refusal = ({ status, json }) => [status, json?.error?.code];
export const codeOf = ({ url }) => url.split("/").at(-1);

/** Invites someone, signs them up and sets their limits. Their API client carries the cookie. */
export async function join(admin, name, { role = "member", ...limits } = {}) {
  const { invite } = await admin.ok("POST", "/api/invites", { role });
  const reply = await stranger(admin).call("POST", "/api/sign-up", {
    code: invite.code,
    name,
    password: PASSWORD,
  });
  expect(reply.status, reply.text).toBe(201);
  const person = Object.assign(new Api(admin.url, cookieOf(reply)), {
    user: { id: reply.json.user.id, name },
    limit: (changes) => admin.ok("PATCH", `/api/users/${reply.json.user.id}`, changes),
  });
  await person.limit(limits);
  return person;
}

export async function share(chat, { user }, access) {
  return (await chat.ok("POST", "/shares", { user_id: user.id, access })).share;
}

/** `owner` holds the server's token. */
export const test = base.extend({ owner: ({ api }, use) => use(api) });
