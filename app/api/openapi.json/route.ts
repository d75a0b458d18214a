import { getOpenApi } from "@/lib/server/api/openapi";
import { route } from "@/lib/server/api/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(getOpenApi);
