import { route } from "@/lib/server/api/route";
import { listApprovals } from "@/lib/server/api/tasks";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(listApprovals);
