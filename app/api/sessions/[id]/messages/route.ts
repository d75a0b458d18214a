import { getHistory } from "@/lib/server/api/records";

export const GET = getHistory;
