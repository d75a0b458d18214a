import { route } from "@/lib/server/api/route";
import { createProvider, listProviders } from "@/lib/server/api/settings";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(listProviders, createProvider);
