import { keepFocus } from "../ui/focus";
import { useAction } from "../ui/use-action";
import { useArming } from "./use-arming";

interface Answering {
  arming: ReturnType<typeof useArming>;
  /** The props of a button that answers. Unlike `disabled`, they let it keep the focus while it waits. */
  held: { "aria-disabled": boolean; className: string };
  error: ReturnType<typeof useAction>["error"];
  /** Does the work of answering, unless the card isn't armed or an answer is under way. */
  answerWith(work: () => Promise<unknown>, by?: "pointer" | "key"): void;
}

/** What the cards that wait for a person share, so that the second click of a double click answers none. */
export function useAnswering(shown = ""): Answering {
  const { run, busy, error } = useAction();
  const arming = useArming(shown);
  return {
    arming,
    error,
    held: {
      "aria-disabled": busy || arming.phase === "settling",
      className: arming.phase === "armed" ? "" : "pointer-events-none",
    },
    answerWith(work, by = "pointer"): void {
      if (busy || !arming.claim(by)) return;
      keepFocus();
      void run(work);
    },
  };
}
