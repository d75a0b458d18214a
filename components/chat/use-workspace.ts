import { type Fetched, useFetched } from "../ui/use-fetched";
import { useChatState } from "./chat-context";

/** Reads something about the workspace, and again whenever a call or an undo may have changed it. */
export function useWorkspace<T>(path: string): Fetched<T> {
  return useFetched(
    path,
    useChatState(({ view }) => `${view.lastOutputId} ${view.undos.length} ${view.state}`),
  );
}
