import { readDocument } from "@/lib/server/api/files";
import { route } from "@/lib/server/api/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(readDocument);
