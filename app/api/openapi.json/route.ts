import { getOpenApi } from "@/lib/server/api/openapi";

export const GET = getOpenApi;
