import { linkIdentity } from "@/lib/server/api/accounts";
import { route } from "@/lib/server/api/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(linkIdentity);
