import { deleteMcpServer } from "@/lib/server/api/setup";

export const DELETE = deleteMcpServer;
