import { createStore, type StoreApi } from "zustand";
import type { SessionChanges } from "@/lib/protocol/requests";
import type { SessionDetail, VersionedPrompt } from "@/lib/protocol/resources";
import { EMPTY_VIEW } from "@/lib/view/reducer";
import { api, url } from "./api";
import { connect, onChange } from "./app-store";
import { ChatSync, type SyncState } from "./chat-sync";
import { coalesced } from "./coalesce";

const FIRST_PAGE_MESSAGES = 25;
const PAGE_MESSAGES = 200;
const SEEK_MESSAGES = 2000;
const SESSION_ID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

/** What the side panel shows: the changes of a task or of the whole chat, perhaps scrolled to a file, or the files. */
export interface Panel {
  tab: "changes" | "files";
  taskId?: string;
  path?: string;
}

export type ChatState = SyncState & Partial<SessionDetail> & { panel?: Panel; versions?: VersionedPrompt[] };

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
    const path = url`/api/sessions/${this.id}`;
    const refresh = coalesced(async () => {
      const detail = await api<SessionDetail>("GET", path);
      this.store.setState(detail);
      if (detail.session.family_id)
        this.store.setState({
          versions: (await api<{ prompts: VersionedPrompt[] }>("GET", `${path}/versions`)).prompts,
        });
    });
    const stopListening = onChange((id) => (id === null || id === this.id) && refresh());
    const unwatch = connect().watch(this.sync);
    refresh();
    return () => {
      stopListening();
      unwatch();
      this.sync.reset();
    };
  }

  show(panel: Panel | undefined): void {
    this.store.setState({ panel });
  }

  /** Prompts that were waiting stay in the chat, to be sent again or taken back. */
  async stopAndWait(): Promise<void> {
    while (await api("POST", url`/api/sessions/${this.id}/abort`))
      await new Promise((again) => setTimeout(again, 150));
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
