import { answerApproval } from "@/lib/server/api/tasks";

export const POST = answerApproval;
