import { createStore, type StoreApi } from "zustand";
import type { SessionChanges } from "@/lib/protocol/requests";
import type { SessionDetail } from "@/lib/protocol/resources";
import { EMPTY_VIEW } from "@/lib/view/reducer";
import { api, url } from "./api";
import { connect, onChange } from "./app-store";
import { ChatSync, type SyncState } from "./chat-sync";
import { coalesced } from "./coalesce";

const FIRST_PAGE_MESSAGES = 25;
const PAGE_MESSAGES = 200;
const SEEK_MESSAGES = 2000;
const SESSION_ID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

export type ChatState = SyncState & Partial<SessionDetail>;

/** One open chat. */
export class Chat {
  readonly store: StoreApi<ChatState>;
  private readonly sync: ChatSync;

  constructor(readonly id: string) {
    this.store = createStore<ChatState>(() => ({
      status: SESSION_ID.test(id) ? "loading" : "gone",
      view: EMPTY_VIEW,
      before: null,
    }));
    this.sync = new ChatSync(id, {
      ...this.store,
      fetchHistory: ({ before, limit = before ? PAGE_MESSAGES : FIRST_PAGE_MESSAGES }) =>
        api("GET", url`/api/sessions/${id}/messages?limit=${limit}` + (before ? url`&before=${before}` : "")),
    });
  }

  /** Follows the chat until the returned function is called. */
  open(): () => void {
    if (this.store.getState().status === "gone") return () => {};
    const refresh = coalesced(async () =>
      this.store.setState(await api<SessionDetail>("GET", url`/api/sessions/${this.id}`)),
    );
    const stopListening = onChange((id) => (id === null || id === this.id) && refresh());
    const unwatch = connect().watch(this.sync);
    refresh();
    return () => {
      stopListening();
      unwatch();
      this.sync.reset();
    };
  }

  loadOlder(): Promise<void> {
    return this.sync.loadOlder();
  }

  /** Loads older pages until the message is among them, or there are no more. */
  async seek(messageId: string): Promise<void> {
    const { getState } = this.store;
    while (!getState().view.held.has(messageId) && getState().before !== null)
      await this.sync.loadOlder(SEEK_MESSAGES);
  }

  async update(changes: SessionChanges): Promise<void> {
    this.store.setState(await api<SessionDetail>("PATCH", url`/api/sessions/${this.id}`, changes));
  }
}
