import { createTask } from "@/lib/server/api/tasks";

export const POST = createTask;
