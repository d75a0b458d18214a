import { useEffect } from "react";
import { create } from "zustand";

export interface Question {
  title: string;
  text: string;
  /** The label of the button that says yes. */
  action: string;
}

/** The question that the shell is showing. */
export const useQuestion = create<{ asked?: Question & { answer(yes: boolean): void } }>(() => ({}));

export function confirm(question: Question): Promise<boolean> {
  useQuestion.getState().asked?.answer(false);
  return new Promise((resolve) => {
    const answer = (yes: boolean): void => {
      useQuestion.setState({ asked: undefined });
      resolve(yes);
    };
    useQuestion.setState({ asked: { ...question, answer } });
  });
}

export function confirmDiscard(): Promise<boolean> {
  return confirm({ title: "Discard what you typed?", text: "It isn't saved.", action: "Discard" });
}

/** Asks before a reload, a closed tab or Back takes what was typed. */
export function useLeaveWarning(isUnsaved: boolean): void {
  useEffect(() => {
    if (!isUnsaved) return undefined;
    const listening = new AbortController();
    const { signal } = listening;
    // Back can't be refused, so it gets a second entry for this page to leave first.
    const addEntry = (): void => history.pushState({ ...history.state, isGuard: true }, "");
    async function onBack(): Promise<void> {
      addEntry();
      if (!(await confirmDiscard()) || signal.aborted) return;
      listening.abort();
      history.go(history.length > 2 ? -2 : -1);
    }
    addEntry();
    window.addEventListener("popstate", onBack, { signal });
    window.addEventListener("beforeunload", (event) => event.preventDefault(), { signal });
    return () => {
      if (!signal.aborted && history.state?.isGuard) history.back();
      listening.abort();
    };
  }, [isUnsaved]);
}
