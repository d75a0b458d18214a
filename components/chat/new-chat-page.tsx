"use client";

import { Folder } from "lucide-react";
import dynamic from "next/dynamic";
import Link from "next/link";
import { useRouter } from "next/navigation";
import { type ReactNode, useEffect, useState } from "react";
import { createSession, sendPrompt } from "@/lib/client/actions";
import { api, url } from "@/lib/client/api";
import { useApp } from "@/lib/client/app-store";
import type { Draft } from "@/lib/client/drafts";
import { recall, remember } from "@/lib/client/preferences";
import { STARTERS } from "@/lib/common/demo-prompts";
import { DEMO_PROVIDER } from "@/lib/protocol/choices";
import { isRefused } from "@/lib/protocol/errors";
import type { NewSession } from "@/lib/protocol/requests";
import { Composer } from "../composer/composer";
import { ModelPicker, ModePicker } from "../composer/pickers";
import { PageHeader } from "../shell/page-header";
import { Button } from "../ui/button";
import { ErrorText } from "../ui/states";
import { useAction } from "../ui/use-action";
import { CoverageNote } from "./coverage-note";

const WorkspacePicker = dynamic(
  () => import("../files/workspace-picker").then((module) => module.WorkspacePicker),
  { loading: () => null },
);

const CHOICES = "new-chat";

export function NewChatPage(): ReactNode {
  const router = useRouter();
  const defaultModel = useApp((app) => app.setup?.effective_model);
  const defaultMode = useApp((app) => app.setup?.settings.default_approval_mode ?? "ask-writes");
  const [chosen, setChosen] = useState<NewSession>({});
  const [picking, setPicking] = useState(false);
  const starter = useAction();
  // The choices belong to the draft: it must not come back after a reload under looser ones.
  useEffect(() => setChosen(JSON.parse(recall(CHOICES) || "{}")), []);
  function choose(changes: NewSession): void {
    setChosen({ ...chosen, ...changes });
    remember(CHOICES, JSON.stringify({ ...chosen, ...changes }));
  }
  const model = defaultModel && { ...defaultModel, effort: null, ...chosen };

  async function start(draft: Draft): Promise<void> {
    const id = await createSession(chosen);
    await sendPrompt(id, draft).catch(async (error: unknown) => {
      // The text stays in the composer; a chat that never began isn't kept.
      if (isRefused(error) && error.status >= 400 && error.status < 500)
        await api("DELETE", url`/api/sessions/${id}`);
      throw error;
    });
    remember(CHOICES, "");
    router.push(`/chat/${id}`);
  }

  return (
    <>
      <PageHeader title="New chat">
        <Button
          variant="quiet"
          title={chosen.workspace}
          onClick={() => setPicking(true)}
          className="max-w-[55%]"
        >
          <Folder size={15} className="shrink-0" />
          <span className="truncate">
            <span className="max-sm:sr-only">Workspace: </span>
            {chosen.workspace?.split(/[\\/]/).findLast(Boolean) ?? chosen.workspace ?? "new folder"}
          </span>
        </Button>
      </PageHeader>
      <div className="flex min-h-0 flex-1 overflow-y-auto">
        <div className="m-auto w-full max-w-3xl px-3 pb-[8dvh]">
          <h2 className="pb-6 text-center font-semibold text-2xl tracking-tight">What shall we work on?</h2>
          {chosen.workspace && <CoverageNote workspace={chosen.workspace} />}
          <Composer draftKey="new" onSend={start}>
            {model && <ModelPicker value={model} onChange={choose} />}
            <ModePicker
              value={chosen.approval_mode ?? defaultMode}
              onChange={(approval_mode) => choose({ approval_mode })}
            />
          </Composer>
          <div className="flex min-h-16 items-center justify-center px-3 py-2 text-center text-muted text-sm">
            <ErrorText>{starter.error}</ErrorText>
            {model?.provider === DEMO_PROVIDER && !starter.error && (
              <p>
                The model is a scripted demo that knows the four prompts below; the tools are real.{" "}
                <Link
                  href="/settings"
                  prefetch={false}
                  className="whitespace-nowrap text-accent underline underline-offset-2"
                >
                  Connect a model
                </Link>
              </p>
            )}
          </div>
          <div className="grid gap-2 sm:grid-cols-2">
            {Object.values(STARTERS).map(({ title, hint, prompt }) => (
              <button
                key={title}
                type="button"
                disabled={!model || starter.busy}
                onClick={() => starter.run(() => start({ text: prompt, files: [] }))}
                className="rounded-xl border px-4 py-3 text-left text-sm transition-colors hover:bg-panel"
              >
                <span className="block font-medium">{title}</span>
                <span className="text-muted">{hint}</span>
              </button>
            ))}
          </div>
        </div>
      </div>
      {picking && (
        <WorkspacePicker
          value={chosen.workspace}
          onChange={(workspace) => choose({ workspace })}
          onClose={() => setPicking(false)}
        />
      )}
    </>
  );
}
