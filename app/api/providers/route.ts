import { route } from "@/lib/server/api/route";
import { createProvider, listProviders } from "@/lib/server/api/setup";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(listProviders, createProvider);
