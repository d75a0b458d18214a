import { route } from "@/lib/server/api/route";
import { getImageOfLink } from "@/lib/server/api/shares";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(getImageOfLink);
