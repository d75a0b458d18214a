import { forkSession } from "@/lib/server/api/sessions";

export const POST = forkSession;
