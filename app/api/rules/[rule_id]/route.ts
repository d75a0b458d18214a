import { deleteRule } from "@/lib/server/api/setup";

export const DELETE = deleteRule;
