import { getRequest } from "@/lib/server/api/records";

export const GET = getRequest;
