"use client";

import Link from "next/link";
import { useRouter } from "next/navigation";
import { type ReactNode, useEffect, useMemo, useState } from "react";
import { sendPrompt } from "@/lib/client/actions";
import { address, api } from "@/lib/client/api";
import { useApp } from "@/lib/client/app-store";
import { changeDraft, type Draft, EMPTY_DRAFT, openDraft, prependToDraft } from "@/lib/client/drafts";
import {
  chooseForNewChat,
  recallChoices,
  standingChoices,
  startChat,
  useNewChat,
} from "@/lib/client/new-chat";
import { type Sending, sendOnce } from "@/lib/client/sending";
import { STARTERS } from "@/lib/common/demo-prompts";
import { DEMO_PROVIDER } from "@/lib/protocol/choices";
import { viewOf } from "@/lib/view/reducer";
import { typedPrompts } from "@/lib/view/selectors";
import { limitAction, settingActions } from "../composer/choices";
import { Composer } from "../composer/composer";
import { LimitNote } from "../composer/limit-note";
import { Pickers } from "../composer/pickers";
import { ProjectChoice } from "../files/project-choice";
import { DefaultGoneNote } from "../settings/default-gone-note";
import { useOfferedActions } from "../shell/page-actions";
import { PageHeader } from "../shell/page-header";
import { onDemand } from "../ui/on-demand";
import { ErrorText } from "../ui/states";
import { useAction } from "../ui/use-action";
import { CoverageNote } from "./coverage-note";
import { IsolationNote } from "./isolation-note";
import { useIsolation } from "./use-isolation";

const CostDialog = onDemand(() => import("./cost-dialog").then((module) => module.CostDialog));

const DRAFT_KEY = "new";

const chooseLimit = (max_cost: number | null): void => chooseForNewChat({ max_cost });

export function NewChatPage(): ReactNode {
  const router = useRouter();
  const setup = useApp((app) => app.setup);
  const isAdmin = useApp((app) => app.me?.user.role === "admin");
  const choices = useNewChat();
  const chosen = useMemo(() => standingChoices(choices, setup), [choices, setup]);
  const settings = useMemo(
    () =>
      setup && {
        ...setup.effective_model,
        effort: null,
        approval_mode: setup.settings.default_approval_mode,
        max_cost: setup.settings.max_cost,
        ...chosen,
      },
    [setup, chosen],
  );
  const [isLimitingCost, setLimitingCost] = useState(false);
  const actions = useMemo(
    () =>
      setup && settings
        ? [
            ...settingActions(setup.providers, settings, chooseForNewChat),
            limitAction(settings.max_cost, () => setLimitingCost(true), chooseLimit),
          ]
        : [],
    [setup, settings],
  );
  /** Until its page has loaded, the composer here is already that chat's. */
  const [startedId, setStartedId] = useState<string>();
  const starter = useAction();
  const { workspace } = chosen;
  const isolation = useIsolation(workspace);
  useEffect(recallChoices, []);
  useOfferedActions(actions);

  async function start(draft: Draft, sending: Sending): Promise<string> {
    await isolation.confirm();
    return startChat({ ...chosen, isolation: isolation.isolation }, draft, sending);
  }

  function goTo(id: string): void {
    prependToDraft(id, openDraft(DRAFT_KEY));
    changeDraft(DRAFT_KEY, () => EMPTY_DRAFT);
    setStartedId(id);
    router.push(`/chat/${id}`);
  }

  async function startWith(draft: Draft): Promise<void> {
    router.push(`/chat/${await sendOnce("starter", draft, (sending) => start(draft, sending))}`);
    // The buttons stay off while the page changes.
    await new Promise(() => {});
  }

  return (
    <>
      <PageHeader title="New chat" />
      <div className="flex min-h-0 flex-1 overflow-y-auto">
        <div className="m-auto w-full max-w-3xl px-3 pb-[8dvh]">
          <h2 className="pb-5 text-center font-semibold text-2xl tracking-tight">What shall we work on?</h2>
          <ProjectChoice value={workspace} onChange={(path) => chooseForNewChat({ workspace: path })} />
          {workspace && <IsolationNote choice={isolation} />}
          {workspace && <CoverageNote workspace={workspace} />}
          {setup && !chosen.model_id && <DefaultGoneNote setup={setup} className="px-3 pb-2" />}
          <Composer
            draftKey={startedId ?? DRAFT_KEY}
            actions={actions}
            skillsAt={address("/api/skills", { query: { path: workspace || undefined } })}
            findFiles={
              workspace
                ? (typed) => address("/api/folders/find", { query: { path: workspace, q: typed } })
                : undefined
            }
            earlierPrompt={(back) => promptOfLastChat(workspace, back)}
            onSend={(draft, sending, when_busy) =>
              startedId
                ? sendPrompt(startedId, draft, { id: sending.id, when_busy }).then(() => startedId)
                : start(draft, sending)
            }
            onSent={(id) => startedId || goTo(id)}
            suggestsBelow
          >
            {settings && <Pickers value={settings} onChange={chooseForNewChat} />}
            {settings?.max_cost && (
              <LimitNote maxCost={settings.max_cost} onClick={() => setLimitingCost(true)} />
            )}
          </Composer>
          {isLimitingCost && settings && (
            <CostDialog
              maxCost={settings.max_cost}
              onSave={chooseLimit}
              onClose={() => setLimitingCost(false)}
            />
          )}
          <div className="flex min-h-16 items-center justify-center px-3 py-2 text-center text-muted text-sm">
            <ErrorText>{starter.error}</ErrorText>
            {settings?.provider === DEMO_PROVIDER && !starter.error && (
              <p>
                The model is a scripted demo that knows the prompts below; the tools are real.{" "}
                {isAdmin ? (
                  <Link
                    href="/settings"
                    prefetch={false}
                    className="whitespace-nowrap text-accent underline underline-offset-2"
                  >
                    Connect a model
                  </Link>
                ) : (
                  "An admin can connect a model."
                )}
              </p>
            )}
          </div>
          <div className="grid gap-2 sm:grid-cols-2">
            {Object.values(STARTERS).map(({ title, hint, prompt }) => (
              <button
                key={title}
                type="button"
                disabled={!settings || starter.busy}
                onClick={() => starter.run(() => startWith({ text: prompt, files: [] }))}
                className="rounded-xl border px-4 py-3 text-left text-sm transition-colors hover:bg-panel sm:first:col-span-2"
              >
                <span className="block font-medium">{title}</span>
                <span className="text-muted">{hint}</span>
              </button>
            ))}
          </div>
        </div>
      </div>
    </>
  );
}

/** From the chat that was prompted last, in the same project if it has one. */
async function promptOfLastChat(workspace: string | undefined, back: number): Promise<string | undefined> {
  const own = useApp.getState().sessions?.filter(({ access }) => access === "own") ?? [];
  const newest = own.toSorted((a, b) => b.updated_at.localeCompare(a.updated_at));
  const last = newest.find((session) => session.workspace === workspace) ?? newest[0];
  if (!last) return undefined;
  const history = await api("GET", "/api/sessions/{id}/messages", { id: last.id, query: { limit: 500 } });
  return typedPrompts(viewOf(history).blocks)[back];
}
