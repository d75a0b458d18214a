import { getTrace } from "@/lib/server/api/records";

export const GET = getTrace;
