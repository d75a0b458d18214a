import { describeError } from "@/lib/common/text";
import { isRefused } from "@/lib/protocol/errors";
import type { Answer, Fork, NewSession, NewTask } from "@/lib/protocol/requests";
import type { SessionDetail, WaitingPrompt } from "@/lib/protocol/resources";
import { api, url } from "./api";
import { useApp } from "./app-store";
import { changeDraft, type Draft, draftOf, inputOf } from "./drafts";

/** Runs an action whose failure has no better place than the page's notice. */
export async function attempt(action: Promise<unknown>): Promise<void> {
  await action.catch((error: unknown) => useApp.setState({ problem: describeError(error) }));
}

export async function createSession(settings: NewSession): Promise<string> {
  return (await api<SessionDetail>("POST", "/api/sessions", settings)).session.id;
}

export function sendPrompt(
  sessionId: string,
  draft: Draft,
  options: Omit<NewTask, "input"> = {},
): Promise<unknown> {
  return api("POST", url`/api/sessions/${sessionId}/tasks`, { input: inputOf(draft), ...options });
}

/** Another tab may have answered first; the stream shows which answer won. */
export async function answerApproval(sessionId: string, toolCallId: string, answer: Answer): Promise<void> {
  await api("POST", url`/api/sessions/${sessionId}/approvals/${toolCallId}`, answer).catch(
    (error: unknown) => {
      if (!isRefused(error) || error.code !== "already_decided") throw error;
    },
  );
}

export async function stopTask(sessionId: string): Promise<void> {
  const reply = await api<{ returned: WaitingPrompt[] } | undefined>(
    "POST",
    url`/api/sessions/${sessionId}/abort`,
  );
  for (const prompt of reply?.returned.toReversed() ?? []) await takeBack(sessionId, prompt);
}

/** Moves a waiting prompt into the composer, ahead of what is there. */
export async function takeBack(sessionId: string, prompt: WaitingPrompt): Promise<void> {
  const taken = await draftOf(prompt.input);
  await api("DELETE", url`/api/sessions/${sessionId}/tasks/${prompt.id}`);
  changeDraft(sessionId, ({ text, files }) => ({
    text: [taken.text, text].filter(Boolean).join("\n\n"),
    files: [...taken.files, ...files],
  }));
}

/** Forks a chat, sends the draft there if there is one, and returns the fork's id. */
export async function forkSession(sessionId: string, fork: Fork, draft?: Draft): Promise<string> {
  const { id } = (await api<SessionDetail>("POST", url`/api/sessions/${sessionId}/fork`, fork)).session;
  if (!draft) return id;
  await attempt(
    sendPrompt(id, draft).catch((error: unknown) => {
      changeDraft(id, () => draft);
      throw error;
    }),
  );
  return id;
}
