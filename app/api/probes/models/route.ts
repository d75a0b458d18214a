import { route } from "@/lib/server/api/route";
import { probeModels } from "@/lib/server/api/setup";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(probeModels);
