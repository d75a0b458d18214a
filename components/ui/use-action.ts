import { useRef, useState } from "react";
import { describeError } from "@/lib/common/text";

export interface Action {
  run(work: () => Promise<unknown>): Promise<void>;
  busy: boolean;
  error: string | undefined;
}

/** Runs one piece of work at a time, and keeps its failure to show. */
export function useAction(): Action {
  const running = useRef(false);
  const [state, setState] = useState<Omit<Action, "run">>({ busy: false, error: undefined });
  async function run(work: () => Promise<unknown>): Promise<void> {
    if (running.current) return;
    running.current = true;
    setState({ busy: true, error: undefined });
    let error: string | undefined;
    try {
      await work();
    } catch (failure) {
      error = describeError(failure);
    }
    running.current = false;
    setState({ busy: false, error });
  }
  return { run, ...state };
}
