import { listFiles } from "@/lib/server/api/files";

export const GET = listFiles;
