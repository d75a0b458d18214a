import { create } from "zustand";

/** The search hit that its chat's page is to scroll to. */
export const useJump = create<{ target?: { sessionId: string; messageId: string; query: string } }>(
  () => ({}),
);
