import { probeReply } from "@/lib/server/api/setup";

export const POST = probeReply;
