import { abortTask } from "@/lib/server/api/tasks";

export const POST = abortTask;
