import type { Address } from "@/lib/client/api";
import { type Fetched, useFetched } from "../ui/use-fetched";
import { useChatState } from "./chat-context";

/** Changes whenever a call, an undo or an Update may have changed the workspace. */
export function useWorkspaceRevision(): string {
  return useChatState(({ view }) => `${view.lastOutputId} ${view.state}`);
}

/** Reads something about the workspace, again with each revision, and when a person comes back from their editor. */
export function useWorkspace<T>(path: Address<T>): Fetched<T> {
  return useFetched(path, useWorkspaceRevision(), { onFocus: true });
}
