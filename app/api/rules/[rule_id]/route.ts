import { route } from "@/lib/server/api/route";
import { deleteRule } from "@/lib/server/api/settings";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(deleteRule);
