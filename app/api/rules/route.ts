import { openHosts } from "@/lib/server/api/network";
import { route } from "@/lib/server/api/route";
import { listRules } from "@/lib/server/api/settings";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(listRules, openHosts);
