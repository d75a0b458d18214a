import { createProvider, listProviders } from "@/lib/server/api/setup";

export const GET = listProviders;
export const POST = createProvider;
