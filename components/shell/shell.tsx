"use client";

import { TriangleAlert, X } from "lucide-react";
import dynamic from "next/dynamic";
import { useRouter } from "next/navigation";
import { type ReactNode, useEffect, useState } from "react";
import { connect, useApp } from "@/lib/client/app-store";
import { watchForNews } from "@/lib/client/notifications";
import { IconButton } from "../ui/button";
import { Spinner } from "../ui/states";
import { closeOverlay, openOverlay, useOverlay } from "./overlay";
import { Sidebar } from "./sidebar";

const Dialog = dynamic(() => import("../ui/dialog").then((module) => module.Dialog), { loading: () => null });
const SearchDialog = dynamic(() => import("./search-dialog").then((module) => module.SearchDialog), {
  loading: () => null,
});

export function Shell({ children }: { children: ReactNode }): ReactNode {
  const router = useRouter();
  const overlay = useOverlay((state) => state.open);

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
      openOverlay("search");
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
      {overlay === "sidebar" && (
        <Dialog title="Chats" place="left" bare onClose={closeOverlay}>
          <Sidebar />
        </Dialog>
      )}
      {overlay === "search" && <SearchDialog />}
    </div>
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

function Notices(): ReactNode {
  const online = useApp((app) => app.online);
  const problem = useApp((app) => app.problem);
  const pill = "pointer-events-auto flex items-center gap-2 rounded-xl border bg-raised text-sm shadow-md";
  return (
    <div className="pointer-events-none absolute inset-x-3 top-14 z-20 flex flex-col items-center gap-2">
      <div role="status">
        {!online && (
          <p className={`${pill} px-3 py-1.5 text-warn`}>
            <Spinner /> Reconnecting…
          </p>
        )}
      </div>
      {problem && (
        <div role="alert" className={`${pill} max-w-xl py-1 pr-1 pl-3 text-danger wrap-anywhere`}>
          {problem}
          <IconButton icon={X} label="Dismiss" onClick={() => useApp.setState({ problem: undefined })} />
        </div>
      )}
    </div>
  );
}
