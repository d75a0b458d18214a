import { takeBackTask } from "@/lib/server/api/tasks";

export const DELETE = takeBackTask;
