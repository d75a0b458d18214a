import { streamSession } from "@/lib/server/api/records";

export const GET = streamSession;
