import { useEffect, useRef } from "react";
import useSWR from "swr";
import { api } from "@/lib/client/api";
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
  path: string | undefined,
  revision?: unknown,
  { onFocus = false } = {},
): Fetched<T> {
  const { data, error, mutate } = useSWR(
    path ?? null,
    async (own: string) => ({ path: own, value: await api<T>("GET", own) }),
    { ...OPTIONS, revalidateOnFocus: onFocus },
  );
  const read = useRef(revision);
  useEffect(() => {
    if (read.current !== revision) void mutate();
    read.current = revision;
  }, [revision, mutate]);
  return {
    data: error || !path ? undefined : data?.value,
    error: error && describeError(error),
    errorCode: errorCode(error),
    stale: !error && data?.path !== path,
    reload: async () => void (await mutate()),
  };
}
