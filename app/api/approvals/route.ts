import { listApprovals } from "@/lib/server/api/tasks";

export const GET = listApprovals;
