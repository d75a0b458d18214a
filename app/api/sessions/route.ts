import { createSession, listSessions } from "@/lib/server/api/sessions";

export const GET = listSessions;
export const POST = createSession;
