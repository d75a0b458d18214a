import { route } from "@/lib/server/api/route";
import { listMcpServers, saveMcpServers } from "@/lib/server/api/settings";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(listMcpServers, saveMcpServers);
