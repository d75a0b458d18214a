import { route } from "@/lib/server/api/route";
import { chooseWebSearch, removeWebSearch } from "@/lib/server/api/settings";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(chooseWebSearch, removeWebSearch);
