import { route } from "@/lib/server/api/route";
import { deleteSession, getSession, updateSession } from "@/lib/server/api/sessions";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(getSession, updateSession, deleteSession);
