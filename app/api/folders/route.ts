import { listFolders } from "@/lib/server/api/files";

export const GET = listFolders;
