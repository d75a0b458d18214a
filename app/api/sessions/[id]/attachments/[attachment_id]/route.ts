import { getAttachment } from "@/lib/server/api/files";

export const GET = getAttachment;
