import { route } from "@/lib/server/api/route";
import { getSettings, updateSettings } from "@/lib/server/api/setup";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(getSettings, updateSettings);
