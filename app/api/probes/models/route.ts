import { probeModels } from "@/lib/server/api/setup";

export const POST = probeModels;
