import { route } from "@/lib/server/api/route";
import { signOut } from "@/lib/server/api/system";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(signOut);
