import { undoHunk } from "@/lib/server/api/changes";
import { route } from "@/lib/server/api/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(undoHunk);
