import { useCallback, useEffect, useRef } from "react";
import useSWR from "swr";
import { type Address, read } from "@/lib/client/api";
import { mayPass } from "@/lib/client/coalesce";
import { describeError, errorCode } from "@/lib/common/text";

export interface Fetched<T> {
  data?: T;
  error?: string;
  errorCode?: string;
  /** The data is for an earlier path, and stays until the new one arrives. */
  stale: boolean;
  reload(): Promise<void>;
}

const OPTIONS = {
  keepPreviousData: true,
  dedupingInterval: 0,
  revalidateOnFocus: false,
  errorRetryInterval: 1000,
  shouldRetryOnError: mayPass,
};

/** Reads a path of the API, if there is one, and again when it or `revision` changes. */
export function useFetched<T>(
  path: Address<T> | undefined,
  revision?: unknown,
  { onFocus = false } = {},
): Fetched<T> {
  const { data, error, mutate } = useSWR(
    path ?? null,
    async (own: Address<T>) => ({ path: own, value: await read(own) }),
    { ...OPTIONS, revalidateOnFocus: onFocus },
  );
  const seen = useRef(revision);
  useEffect(() => {
    if (seen.current !== revision) void mutate();
    seen.current = revision;
  }, [revision, mutate]);
  const reload = useCallback(async () => void (await mutate()), [mutate]);
  return {
    data: error || !path ? undefined : data?.value,
    error: error && describeError(error),
    errorCode: errorCode(error),
    stale: !error && data?.path !== path,
    reload,
  };
}
