import { signOut } from "@/lib/server/api/system";

export const POST = signOut;
