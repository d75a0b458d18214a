import { create } from "zustand";
import { parseObject } from "@/lib/common/json";
import type { NewSession } from "@/lib/protocol/requests";
import type { ApprovalMode } from "@/lib/protocol/resources";
import { sendPrompt } from "./actions";
import { api } from "./api";
import { type AppState, useApp } from "./app-store";
import type { Draft } from "./drafts";
import { recall, remember } from "./preferences";
import type { Sending } from "./sending";

const KEY = "new-chat";

/** `pickedOver` is the default model at the time when another was picked, and `modeOver` the default mode likewise. */
type Choices = NewSession & { pickedOver?: string; modeOver?: ApprovalMode };

const STRICTEST_FIRST: ApprovalMode[] = ["deny-all", "plan", "always-ask", "ask-writes", "auto", "allow-all"];

/** The choices belong to the draft: it must not come back after a reload under looser ones. */
export const useNewChat = create<Choices>(() => ({}));

export function recallChoices(): void {
  useNewChat.setState(parseObject(recall(KEY)) ?? {}, true);
}

export function chooseForNewChat(changes: NewSession): void {
  const picksModel = "model_id" in changes || "effort" in changes;
  const { setup } = useApp.getState();
  const stored: Choices = parseObject(recall(KEY)) ?? useNewChat.getState();
  const pickedOver = picksModel ? JSON.stringify(setup?.effective_model) : stored.pickedOver;
  const modeOver = changes.approval_mode ? setup?.settings.default_approval_mode : stored.modeOver;
  useNewChat.setState({ ...standingChoices(stored, setup), ...changes, pickedOver, modeOver }, true);
  remember(KEY, JSON.stringify(useNewChat.getState()));
}

/** A picked model lapses when it is removed, or when the default changes after it. So does a mode, if the new default is stricter. */
export function standingChoices(
  { pickedOver, modeOver, approval_mode, ...rest }: Choices,
  setup: AppState["setup"],
): NewSession {
  const byDefault = setup?.settings.default_approval_mode;
  const rank = (mode: ApprovalMode | undefined): number => (mode ? STRICTEST_FIRST.indexOf(mode) : 0);
  const modeStands = !setup || modeOver === byDefault || rank(approval_mode) <= rank(byDefault);
  const choices = { ...rest, ...(approval_mode && modeStands && { approval_mode }) };
  const { provider, model_id, effort: _, ...others } = choices;
  const isOffered = setup?.providers.some(
    ({ name, models }) => name === provider && models.some(({ id }) => id === model_id),
  );
  const stands = pickedOver === JSON.stringify(setup?.effective_model) && (isOffered || !model_id);
  return stands || !setup ? choices : others;
}

/** Makes a chat and sends its first message. However often it is tried with one id, there is one chat and one task. */
export async function startChat(
  settings: NewSession,
  draft: Draft,
  { id, isRetry }: Sending,
): Promise<string> {
  const create = async (): Promise<string> =>
    (await api("POST", "/api/sessions", { body: { ...settings, idempotency_key: id } })).session.id;
  try {
    // What an earlier try left may have other settings.
    if (isRetry) await discardIfEmpty(await create());
    const sessionId = await create();
    await sendPrompt(sessionId, draft, { id, when_busy: "queue" });
    remember(KEY, "");
    return sessionId;
  } catch (error) {
    await create()
      .then(discardIfEmpty)
      .catch(() => {});
    throw error;
  }
}

async function discardIfEmpty(sessionId: string): Promise<void> {
  const { cursor } = await api("GET", "/api/sessions/{id}/messages", { id: sessionId, query: { limit: 1 } });
  if (cursor === 0) await api("DELETE", "/api/sessions/{id}", { id: sessionId });
}
