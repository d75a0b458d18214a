import { z } from "zod";
import { operation } from "./operation";

export const getHealth = operation(
  {
    method: "GET",
    path: "/api/health",
    access: "anyone",
    summary: "200 while the database can store a prompt",
    reply: z.object({ status: z.literal("ok") }),
  },
  async (_, weft) => {
    await weft.checkHealth();
    return { status: "ok" as const };
  },
);
