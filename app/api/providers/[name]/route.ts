import { deleteProvider, updateProvider } from "@/lib/server/api/setup";

export const PATCH = updateProvider;
export const DELETE = deleteProvider;
