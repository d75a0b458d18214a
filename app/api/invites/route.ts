import { route } from "@/lib/server/api/route";
import { createInvite, listInvites } from "@/lib/server/api/team";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(listInvites, createInvite);
