import { route } from "@/lib/server/api/route";
import { deleteProvider, updateProvider } from "@/lib/server/api/settings";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(updateProvider, deleteProvider);
