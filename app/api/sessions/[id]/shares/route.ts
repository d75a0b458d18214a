import { route } from "@/lib/server/api/route";
import { createShare, listShares } from "@/lib/server/api/shares";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(listShares, createShare);
