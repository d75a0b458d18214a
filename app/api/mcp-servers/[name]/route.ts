import { route } from "@/lib/server/api/route";
import { deleteMcpServer, updateMcpServer } from "@/lib/server/api/settings";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(updateMcpServer, deleteMcpServer);
