import { route } from "@/lib/server/api/route";
import { listUsers } from "@/lib/server/api/team";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(listUsers);
