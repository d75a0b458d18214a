import { getSettings, updateSettings } from "@/lib/server/api/setup";

export const GET = getSettings;
export const PATCH = updateSettings;
