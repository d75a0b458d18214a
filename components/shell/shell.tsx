"use client";

import { TriangleAlert, X } from "lucide-react";
import { usePathname, useRouter } from "next/navigation";
import { type ReactNode, Suspense, useEffect, useState } from "react";
import { clearProblem, connect, useApp } from "@/lib/client/app-store";
import { watchForNews } from "@/lib/client/notifications";
import { IconButton } from "../ui/button";
import { useQuestion } from "../ui/confirm";
import { isEnter } from "../ui/fields";
import { lazyWithRetry, onDemand } from "../ui/on-demand";
import { Notices } from "./notices";
import { closeOverlay, openOverlay, setQuery, useOverlay } from "./overlay";
import { Sidebar } from "./sidebar";

const SidebarSheet = onDemand(() => import("./sidebar-sheet").then((module) => module.SidebarSheet));
const QuestionDialog = onDemand(() => import("../ui/dialog").then((module) => module.QuestionDialog));
const Palette = lazyWithRetry(() => import("./palette/palette"));

export function Shell({ children }: { children: ReactNode }): ReactNode {
  const router = useRouter();
  const overlay = useOverlay((state) => state.open);
  const isAsking = useQuestion((state) => state.asked !== undefined);
  const path = usePathname();
  // biome-ignore lint/correctness/useExhaustiveDependencies: a problem belongs to the page on which it came up
  useEffect(clearProblem, [path]);

  useEffect(() => {
    connect();
    return watchForNews(router.push);
  }, [router]);

  useEffect(() => {
    function onKey(event: KeyboardEvent): void {
      if (
        !(event.ctrlKey || event.metaKey) ||
        event.shiftKey ||
        event.altKey ||
        event.key?.toLowerCase() !== "k"
      )
        return;
      event.preventDefault();
      openOverlay("palette");
    }
    window.addEventListener("keydown", onKey);
    return () => window.removeEventListener("keydown", onKey);
  }, []);

  return (
    <div className="flex h-dvh overflow-hidden">
      <a
        href="#main"
        className="sr-only z-50 rounded-lg bg-raised focus:not-sr-only focus:absolute focus:p-3"
      >
        Skip to the content
      </a>
      <div className="hidden w-66 shrink-0 border-r bg-panel md:flex">
        <Sidebar />
      </div>
      <main id="main" tabIndex={-1} className="relative flex min-w-0 flex-1 flex-col outline-none">
        <StorageWarning />
        {children}
        <Notices />
      </main>
      {overlay === "sidebar" && <SidebarSheet />}
      {overlay === "palette" && (
        <Suspense fallback={<TypeAhead />}>
          <Palette />
        </Suspense>
      )}
      {isAsking && <QuestionDialog />}
    </div>
  );
}

/** Takes the keys while the palette loads. In the composer, they would be sent to the model. */
function TypeAhead(): ReactNode {
  return (
    <input
      ref={(input) => input?.focus()}
      aria-label="Search chats"
      className="sr-only"
      onChange={({ target }) => setQuery(target.value)}
      onKeyDown={(event) => {
        if (event.key === "Escape") closeOverlay();
        if (isEnter(event)) useOverlay.setState({ wantsFirst: true });
      }}
    />
  );
}

function StorageWarning(): ReactNode {
  const warning = useApp((app) => app.setup?.warning);
  const [isDismissed, setDismissed] = useState(false);
  if (!warning || isDismissed) return null;
  return (
    <div role="alert" className="flex items-center gap-2 border-b bg-panel py-1 pr-1 pl-4 text-sm text-warn">
      <TriangleAlert size={14} className="shrink-0" />
      <p className="min-w-0 flex-1 wrap-anywhere">{warning}</p>
      <IconButton icon={X} label="Dismiss" onClick={() => setDismissed(true)} />
    </div>
  );
}
