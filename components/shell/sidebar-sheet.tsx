import { type ReactNode, useEffect } from "react";
import { Dialog } from "../ui/dialog";
import { closeOverlay } from "./overlay";
import { Sidebar } from "./sidebar";

/** The chat list over the page. It has an entry of its own in the browser's history, so Back closes it. */
export function SidebarSheet(): ReactNode {
  useEffect(() => {
    if (!history.state?.isSidebar) history.pushState({ ...history.state, isSidebar: true }, "");
    const onBack = (): unknown => history.state?.isSidebar || closeOverlay();
    window.addEventListener("popstate", onBack);
    return () => window.removeEventListener("popstate", onBack);
  }, []);
  return (
    <Dialog
      title="Chats"
      place="left"
      bare
      onClose={() => (history.state?.isSidebar ? history.back() : closeOverlay())}
    >
      <Sidebar />
    </Dialog>
  );
}
