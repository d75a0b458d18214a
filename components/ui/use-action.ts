import { useEffect, useRef, useState } from "react";
import { useApp } from "@/lib/client/app-store";
import { describeError } from "@/lib/common/text";

export interface Action {
  run(work: () => Promise<unknown>): Promise<void>;
  busy: boolean;
  error: string | undefined;
  /** Forgets the failure, which no longer fits what is on the screen. */
  clear(): void;
}

/** Runs one piece of work at a time, and keeps its failure to show until the next, or until the server is back. */
export function useAction(): Action {
  const running = useRef(false);
  const [state, setState] = useState<Pick<Action, "busy" | "error">>({ busy: false, error: undefined });
  const [clear] = useState(() => () => setState((now) => (now.error ? { ...now, error: undefined } : now)));
  const hasFailed = state.error !== undefined;
  useEffect(
    () =>
      hasFailed ? useApp.subscribe((now, before) => now.online && !before.online && clear()) : undefined,
    [hasFailed, clear],
  );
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
  return { run, clear, ...state };
}
