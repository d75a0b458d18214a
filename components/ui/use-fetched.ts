import { useEffect, useState } from "react";
import { api } from "@/lib/client/api";
import { describeError } from "@/lib/common/text";

export interface Fetched<T> {
  data?: T;
  error?: string;
  /** The data is for an earlier path, and stays until the new one arrives. */
  stale: boolean;
  reload(): void;
}

/** Reads a path of the API, again when it or `revision` changes. A late reply never replaces a newer one. */
export function useFetched<T>(path: string, revision?: unknown): Fetched<T> {
  const [round, setRound] = useState(0);
  const [result, setResult] = useState<{ path?: string; data?: T; error?: string }>({});
  // biome-ignore lint/correctness/useExhaustiveDependencies: round and revision exist to run this again
  useEffect(() => {
    let current = true;
    api<T>("GET", path).then(
      (data) => current && setResult({ path, data }),
      (error: unknown) => current && setResult({ path, error: describeError(error) }),
    );
    return () => {
      current = false;
    };
  }, [path, round, revision]);
  return {
    data: result.data,
    error: result.error,
    stale: result.path !== path,
    reload: () => setRound((last) => last + 1),
  };
}
