import { previewFile } from "@/lib/server/api/files";

export const GET = previewFile;
