import { deleteSession, getSession, updateSession } from "@/lib/server/api/sessions";

export const GET = getSession;
export const PATCH = updateSession;
export const DELETE = deleteSession;
