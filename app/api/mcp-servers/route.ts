import { listMcpServers, saveMcpServers } from "@/lib/server/api/setup";

export const GET = listMcpServers;
export const POST = saveMcpServers;
