import { listPorts, revokePorts } from "@/lib/server/api/network";
import { route } from "@/lib/server/api/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(listPorts, revokePorts);
