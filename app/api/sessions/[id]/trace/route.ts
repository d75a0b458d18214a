import { getTrace } from "@/lib/server/api/records";
import { route } from "@/lib/server/api/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(getTrace);
