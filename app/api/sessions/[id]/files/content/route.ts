import { downloadFile } from "@/lib/server/api/files";

export const GET = downloadFile;
