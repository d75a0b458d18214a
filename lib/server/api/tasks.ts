import { z } from "zod";
import { abort, answer, label, newTask, noBody } from "@/lib/protocol/requests";
import { pendingApproval, submittedTask, waitingPrompt } from "@/lib/protocol/resources";
import { session } from "./fields";
import { operation } from "./operation";

export const createTask = operation(
  {
    method: "POST",
    path: "/api/sessions/{id}/tasks",
    access: "workers",
    inWorkspace: true,
    summary: "Send a prompt",
    params: session,
    body: newTask,
    status: 202,
    reply: z.object({ task: submittedTask }),
  },
  async ({ person, chat, workspace, body }, { tasks }) => ({
    task: await tasks.submit({ session: chat, source: "person", sender: person, workspace }, body),
  }),
);

export const takeBackTask = operation(
  {
    method: "DELETE",
    path: "/api/sessions/{id}/tasks/{task_id}",
    access: "workers",
    summary: "Take back a prompt that is waiting",
    params: { ...session, task_id: label },
    reply: z.object({ prompt: waitingPrompt }),
  },
  async ({ person, chat, params }, { tasks }) => ({
    prompt: await tasks.takeBack({ person, chat }, params.task_id),
  }),
);

export const answerApproval = operation(
  {
    method: "POST",
    path: "/api/sessions/{id}/approvals/{tool_call_id}",
    access: "workers",
    summary: "Allow or deny a pending call, a subagent's too",
    params: { ...session, tool_call_id: label },
    body: answer,
    status: 204,
  },
  ({ person, chat, params, body }, { approvals }) =>
    approvals.answer({ person, chat }, params.tool_call_id, body),
);

export const listApprovals = operation(
  {
    method: "GET",
    path: "/api/approvals",
    access: "signed_in",
    summary: "List the pending approvals of all chats that one may work in",
    reply: z.object({ approvals: z.array(pendingApproval) }),
  },
  async ({ person }, { approvals }) => ({ approvals: await approvals.pending(person) }),
);

export const abortTask = operation(
  {
    method: "POST",
    path: "/api/sessions/{id}/abort",
    access: "workers",
    summary: "Stop the task, or one of its calls; 204 if that isn't running",
    params: session,
    body: abort,
    status: 202,
    reply: z.object({ returned: z.array(waitingPrompt) }).optional(),
  },
  async ({ person, chat, body: { tool_call_id } }, { tasks }) => {
    const returned = tool_call_id
      ? (await tasks.stopCall(chat.id, tool_call_id)) && []
      : await tasks.stop({ person, chat });
    return returned ? { returned } : new Response(null, { status: 204 });
  },
);

export const compactSession = operation(
  {
    method: "POST",
    path: "/api/sessions/{id}/compact",
    access: "chat_owner",
    summary: "Replace the model's context with a summary",
    params: session,
    body: noBody,
    status: 202,
    reply: z.object({}),
  },
  async ({ person, chat }, { tasks }) => {
    await tasks.compact({ person, chat });
    return {};
  },
);
