import { useReducer } from "react";
import { address, read } from "@/lib/client/api";
import { recall, remember } from "@/lib/client/preferences";
import type { Isolation } from "@/lib/protocol/resources";
import { useFetched } from "../ui/use-fetched";

export interface IsolationChoice {
  /** Undefined for a folder that Weft makes. */
  isolation: Isolation | undefined;
  whyNoCopy: string | undefined;
  choose(isolation: Isolation): void;
  /** Rejects if the folder turns out to allow no copy, so that no chat works in it before the person knows. */
  confirm(): Promise<void>;
}

/** A new chat in a chosen folder gets a copy, unless the person has said otherwise for that folder, or none can be made. */
export function useIsolation(workspace: string | undefined): IsolationChoice {
  const [, render] = useReducer((count: number) => count + 1, 0);
  const key = `in-place:${workspace}`;
  const wantsCopy = !!workspace && !recall(key);
  const check = wantsCopy
    ? address("/api/coverage", { query: { path: workspace, isolation: "copy" } })
    : undefined;
  const { data, stale, reload } = useFetched(check);
  const whyNoCopy = stale ? undefined : data?.why_no_copy;
  return {
    isolation: workspace ? (wantsCopy && !whyNoCopy ? "copy" : "none") : undefined,
    whyNoCopy,
    choose(isolation): void {
      remember(key, isolation === "none" ? "yes" : "");
      render();
    },
    async confirm(): Promise<void> {
      if (!check || (data && !stale) || !(await read(check)).why_no_copy) return;
      await reload();
      throw new Error("This folder can't be copied. Send again to work in the folder itself.");
    },
  };
}
