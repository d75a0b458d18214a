import { z } from "zod";
import {
  identityLink,
  newToken,
  ownAccount,
  ownChanges,
  passwordChange,
  resetForm,
  signInForm,
  signUpForm,
  tokenInfo,
  userInfo,
} from "@/lib/protocol/people";
import { uuid } from "./fields";
import { operation } from "./operation";

function withCookie(cookie: string): Response {
  return new Response(null, { status: 204, headers: { "set-cookie": cookie } });
}

export const signUp = operation(
  {
    method: "POST",
    path: "/api/sign-up",
    access: "anyone",
    summary: "Make an account with an invite, and get its cookie",
    body: signUpForm,
    status: 201,
    reply: z.object({ user: userInfo }),
  },
  async ({ body, request }, { accounts, signIns }) => {
    const user = await accounts.signUp(body);
    const headers = { "set-cookie": await signIns.signIn(request.headers, user.id) };
    return Response.json({ user }, { status: 201, headers });
  },
);

export const signIn = operation(
  {
    method: "POST",
    path: "/api/sign-in",
    access: "anyone",
    summary: "Get the cookie for a name and a password",
    body: signInForm,
    status: 204,
  },
  async ({ body, request }, { accounts, signIns }) =>
    withCookie(await signIns.signIn(request.headers, await accounts.checkPassword(body))),
);

export const resetPassword = operation(
  {
    method: "POST",
    path: "/api/reset-password",
    access: "anyone",
    summary: "Set a password with a reset code, end all other sign-ins, and get the cookie",
    body: resetForm,
    status: 204,
  },
  async ({ body, request }, { accounts, signIns }) =>
    withCookie(await signIns.signIn(request.headers, await accounts.resetPassword(body))),
);

export const signOut = operation(
  {
    method: "POST",
    path: "/api/sign-out",
    access: "signed_in",
    summary: "Revoke this browser's sign-in, or all of one's own",
    body: z.strictObject({ everywhere: z.boolean().default(false) }),
    status: 204,
  },
  async ({ person, body, request }, { signIns }) =>
    withCookie(await signIns.signOut(request.headers, person, body.everywhere)),
);

/** A browser reads a backslash as a slash, and two slashes as another host. */
const ownPage = z
  .string()
  .regex(/^\/(?![/\\])[!-~]{0,500}$/)
  .catch("/");

export const startSingleSignOn = operation(
  {
    method: "GET",
    path: "/api/oidc/start",
    access: "anyone",
    summary: "Send a browser to the identity provider",
    query: {
      invite: z.string().optional(),
      next: ownPage,
      other_account: z.stringbool().optional().describe("Have the provider ask who is signing in"),
    },
    status: 303,
  },
  ({ query, request }, { singleSignOn }) => singleSignOn.begin(request, query),
);

export const finishSingleSignOn = operation(
  {
    method: "GET",
    path: "/api/oidc/callback",
    access: "anyone",
    summary: "Where the identity provider sends a browser back to",
    status: 303,
  },
  ({ request }, { singleSignOn }) => singleSignOn.finish(request),
);

export const getMe = operation(
  {
    method: "GET",
    path: "/api/me",
    access: "signed_in",
    summary: "Read one's own account, limits and usage",
    reply: ownAccount,
  },
  ({ person }, { accounts }) => accounts.read(person),
);

export const updateMe = operation(
  {
    method: "PATCH",
    path: "/api/me",
    access: "signed_in",
    summary: "Change one's own name",
    body: ownChanges,
    reply: ownAccount,
  },
  ({ person, body }, { accounts }) => accounts.rename(person, body.name),
);

export const changePassword = operation(
  {
    method: "POST",
    path: "/api/me/password",
    access: "signed_in",
    summary: "Change one's own password, and end all other sign-ins",
    body: passwordChange,
    status: 204,
  },
  ({ person, body, request }, { accounts, signIns }) =>
    accounts.changePassword(person, body, signIns.signInOf(request.headers)),
);

export const linkIdentity = operation(
  {
    method: "POST",
    path: "/api/me/single-sign-on",
    access: "signed_in",
    summary: "Begin to connect single sign-on to one's own account. The same browser then goes to `url`.",
    body: identityLink,
    reply: z.object({ url: z.string() }),
  },
  async ({ person, body, request }, { accounts, singleSignOn }) => {
    await accounts.requireCurrentPassword(person.id, body.current_password);
    const { url, cookie } = await singleSignOn.beginLinking(request.headers, person);
    return Response.json({ url }, { headers: { "set-cookie": cookie } });
  },
);

export const listTokens = operation(
  {
    method: "GET",
    path: "/api/tokens",
    access: "signed_in",
    summary: "List one's own tokens, without their secrets",
    reply: z.object({ tokens: z.array(tokenInfo) }),
  },
  async ({ person }, { accounts }) => ({ tokens: await accounts.tokens(person) }),
);

export const createToken = operation(
  {
    method: "POST",
    path: "/api/tokens",
    access: "signed_in",
    summary: "Make a personal bearer token, whose secret is shown once",
    body: newToken,
    status: 201,
    reply: z.object({ token: tokenInfo.extend({ secret: z.string() }) }),
  },
  async ({ person, body }, { accounts }) => ({ token: await accounts.createToken(person, body.name) }),
);

export const deleteToken = operation(
  {
    method: "DELETE",
    path: "/api/tokens/{token_id}",
    access: "signed_in",
    summary: "Revoke one's own token",
    params: { token_id: uuid },
    status: 204,
  },
  ({ person, params }, { accounts }) => accounts.revokeToken(person, params.token_id),
);
