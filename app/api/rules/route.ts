import { route } from "@/lib/server/api/route";
import { listRules } from "@/lib/server/api/setup";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(listRules);
