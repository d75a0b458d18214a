import { beginBisection, getBisection, stopBisection } from "@/lib/server/api/bisections";
import { route } from "@/lib/server/api/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(beginBisection, getBisection, stopBisection);
