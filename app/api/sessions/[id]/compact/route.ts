import { route } from "@/lib/server/api/route";
import { compactSession } from "@/lib/server/api/tasks";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(compactSession);
