import { listRules } from "@/lib/server/api/setup";

export const GET = listRules;
