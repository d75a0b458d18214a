import { route } from "@/lib/server/api/route";
import { getLink } from "@/lib/server/api/shares";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(getLink);
