import { route } from "@/lib/server/api/route";
import { searchMessages } from "@/lib/server/api/sessions";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(searchMessages);
