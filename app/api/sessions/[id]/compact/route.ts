import { compactSession } from "@/lib/server/api/tasks";

export const POST = compactSession;
