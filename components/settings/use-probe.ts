import { useEffect, useRef, useState } from "react";
import { describeError } from "@/lib/common/text";

export interface Probe<Result> {
  result?: Result;
  error?: string;
  busy: boolean;
  /** `show` may be called for each part of a result, and does nothing once the probe is stopped. */
  run(work: (signal: AbortSignal, show: (result: Result) => void) => Promise<void>): Promise<void>;
  /** Keeps the result so far, and forgets a failure. */
  stop(): void;
}

/** A question to a provider, whose answer holds only for the `form` that it was asked with. A change of that stops it. */
export function useProbe<Result>(form: string): Probe<Result> {
  const running = useRef<AbortController>(undefined);
  const [state, setState] = useState<Pick<Probe<Result>, "result" | "error" | "busy"> & { form: string }>();
  const [stop] = useState(() => () => {
    running.current?.abort();
    setState((now) => now && { ...now, error: undefined, busy: false });
  });
  if (state && state.form !== form) setState(undefined);
  // biome-ignore lint/correctness/useExhaustiveDependencies: it is the form's change that stops a probe
  useEffect(() => stop, [form, stop]);

  const run: Probe<Result>["run"] = async (work) => {
    running.current?.abort();
    running.current = new AbortController();
    const { signal } = running.current;
    const update = (changes: Partial<typeof state>): void => {
      if (!signal.aborted) setState((now) => now && { ...now, ...changes });
    };
    setState({ form, busy: true });
    await work(signal, (result) => update({ result })).catch((error) =>
      update({ error: describeError(error) }),
    );
    update({ busy: false });
  };
  return { busy: false, ...state, run, stop };
}
