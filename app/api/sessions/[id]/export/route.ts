import { exportSession } from "@/lib/server/api/records";

export const GET = exportSession;
