import { route } from "@/lib/server/api/route";
import { listColleagues } from "@/lib/server/api/team";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(listColleagues);
