import { listCopies } from "@/lib/server/api/copies";
import { route } from "@/lib/server/api/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(listCopies);
