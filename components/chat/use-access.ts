import { personId } from "@/lib/client/person";
import { OPERATOR_ID } from "@/lib/protocol/choices";
import type { NamedUser } from "@/lib/protocol/messages";
import { useChatState } from "./chat-context";

// The server decides. These only keep the page from offering what it would refuse.

export function useIsOwner(): boolean {
  return useChatState(({ access }) => access === "own");
}

/** Whether the reader may send, approve and stop. */
export function useMayWork(): boolean {
  return useChatState(({ access }) => access === "own" || access === "work");
}

export function useIsLink(): boolean {
  return useChatState(({ access }) => access === "link");
}

/** A person's name, unless they are the reader. What names nobody is from the time when there was only the owner. */
export function useOthersName(user: NamedUser | undefined): string | undefined {
  return useChatState(({ access, owner }) =>
    access !== "link" && (user?.id ?? OPERATOR_ID) === personId() ? undefined : (user ?? owner)?.name,
  );
}
