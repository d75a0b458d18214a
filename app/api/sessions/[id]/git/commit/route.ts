import { createCommit } from "@/lib/server/api/git";
import { route } from "@/lib/server/api/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(createCommit);
