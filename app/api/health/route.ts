import { getHealth } from "@/lib/server/api/system";

export const GET = getHealth;
