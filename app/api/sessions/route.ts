import { route } from "@/lib/server/api/route";
import { createSession, listSessions } from "@/lib/server/api/sessions";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(listSessions, createSession);
