import { route } from "@/lib/server/api/route";
import { getSettings, updateSettings } from "@/lib/server/api/settings";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(getSettings, updateSettings);
