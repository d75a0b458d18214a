import { streamShared } from "@/lib/server/api/records";

export const GET = streamShared;
