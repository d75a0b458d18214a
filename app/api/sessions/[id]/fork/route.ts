import { route } from "@/lib/server/api/route";
import { forkSession } from "@/lib/server/api/sessions";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(forkSession);
