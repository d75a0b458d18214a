import { z } from "zod";
import { operation } from "./operation";

export const getHealth = operation(
  {
    method: "GET",
    path: "/api/health",
    summary: "200 while the database can store a prompt",
    open: true,
    reply: z.object({ status: z.literal("ok") }),
  },
  async (_, weft) => {
    await weft.checkHealth();
    return { status: "ok" as const };
  },
);

export const signOut = operation(
  {
    method: "POST",
    path: "/api/sign-out",
    summary: "Revoke this browser's sign-in, or all sign-ins",
    body: z.strictObject({ everywhere: z.boolean().default(false) }),
    status: 204,
  },
  async ({ body, request }, { access }) =>
    new Response(null, {
      status: 204,
      headers: { "set-cookie": await access.signOut(request.headers, body.everywhere) },
    }),
);
