import { type ReactNode, useEffect } from "react";
import { Dialog } from "../../ui/dialog";
import { useChat } from "../chat-context";

/** The panel over the chat. It has an entry of its own in the browser's history, so Back closes it. */
export function Sheet({ children }: { children: ReactNode }): ReactNode {
  const chat = useChat();
  useEffect(() => {
    const { state } = history;
    if (!state?.isSheet) {
      history.replaceState({ ...state, panel: null }, "");
      history.pushState({ ...state, panel: chat.store.getState().panel, isSheet: true }, "");
    }
    const onBack = (): unknown => history.state?.isSheet || chat.show(undefined);
    window.addEventListener("popstate", onBack);
    return () => {
      window.removeEventListener("popstate", onBack);
      if (history.state?.isSheet && !chat.store.getState().panel) history.back();
    };
  }, [chat]);
  return (
    <Dialog title="Workspace" place="right" bare onClose={() => chat.show(undefined)}>
      {children}
    </Dialog>
  );
}
