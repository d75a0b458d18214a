import { route } from "@/lib/server/api/route";
import { probeReply } from "@/lib/server/api/settings";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(probeReply);
