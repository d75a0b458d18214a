import { route } from "@/lib/server/api/route";
import { getHealth } from "@/lib/server/api/system";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(getHealth);
