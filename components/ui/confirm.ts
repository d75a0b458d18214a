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

/** Has the browser ask before a reload or a closed tab takes what was typed. */
export function useLeaveWarning(isUnsaved: boolean): void {
  useEffect(() => {
    if (!isUnsaved) return undefined;
    const warn = (event: Event): void => event.preventDefault();
    window.addEventListener("beforeunload", warn);
    return () => window.removeEventListener("beforeunload", warn);
  }, [isUnsaved]);
}
