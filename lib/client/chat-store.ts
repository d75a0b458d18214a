import { createStore, type StoreApi } from "zustand";
import type { CopyStatus } from "@/lib/protocol/copies";
import type { History } from "@/lib/protocol/events";
import type { NamedUser } from "@/lib/protocol/messages";
import type { SessionChanges } from "@/lib/protocol/requests";
import type { ChatAccess, SessionDetail, SessionInfo, VersionedPrompt } from "@/lib/protocol/resources";
import type { AppPlace, FilePlace } from "@/lib/view/markdown/links";
import { EMPTY_VIEW } from "@/lib/view/reducer";
import { lastUndoableTask, typedPrompts } from "@/lib/view/selectors";
import type { ChatView } from "@/lib/view/types";
import { address, api } from "./api";
import { connect, onChange, useApp } from "./app-store";
import { ChatSync, type SyncState } from "./chat-sync";
import { coalesced } from "./coalesce";
import { noteChatOf } from "./drafts";

const FIRST_PAGE_MESSAGES = 25;
const PAGE_MESSAGES = 200;
const SEEK_MESSAGES = 2000;
const SESSION_ID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

/** What the side panel shows. */
export interface Panel {
  tab: "changes" | "files" | "jobs" | "preview";
  /** For the changes: one call's or one task's only, or those of whichever task is the newest, and a file to scroll to. */
  callId?: string;
  taskId?: string;
  followsNewest?: boolean;
  path?: string;
  /** For the files: one of them, or else a folder. */
  file?: FilePlace;
  folder?: string;
  fillsWindow?: boolean;
}

export interface ChatState extends SyncState, Partial<SessionDetail> {
  /** Until the chat has loaded, as the list has it. */
  access: ChatAccess | "link";
  owner?: NamedUser;
  panel?: Panel;
  /** What the Preview tab shows. An app runs the agent's code, so no reload brings it back without a click. */
  app?: AppPlace;
  versions?: VersionedPrompt[];
  /** The task that a person is being asked whether to undo. */
  undoing?: string;
  copyDialog?: "about" | "apply" | "branch";
  /** A commit is being prepared: in the project itself, or where the chat works. */
  committing?: "project" | "workspace";
  /** As of the header's last look. */
  copyStatus?: CopyStatus;
  isLimitingCost?: boolean;
  isSharing?: boolean;
  /** The parts whose card is open, and those whose run is. Both outlast the folding of a card around them. */
  opened: ReadonlySet<string>;
  unfolded: ReadonlySet<string>;
}

function withMembers(set: ReadonlySet<string>, ids: string[], areMembers: boolean): ReadonlySet<string> {
  return new Set(areMembers ? [...set, ...ids] : [...set].filter((id) => !ids.includes(id)));
}

function versionsWithJobs(listed: SessionInfo[] | undefined, chatId: string): string {
  const row = listed?.find(({ family_id }) => family_id === chatId);
  return row ? [...row.versions_with_jobs, ...(row.running_jobs > 0 ? [row.id] : [])].sort().join() : "";
}

/** One open chat. */
export class Chat {
  readonly store: StoreApi<ChatState>;
  protected readonly sync: ChatSync;

  constructor(
    readonly id: string,
    firstPageMessages = FIRST_PAGE_MESSAGES,
  ) {
    this.store = createStore<ChatState>(() => ({
      status: SESSION_ID.test(id) ? "loading" : "gone",
      access: useApp.getState().sessions?.find((listed) => listed.id === id)?.access ?? "own",
      view: EMPTY_VIEW,
      before: null,
      opened: new Set(),
      unfolded: new Set(),
    }));
    this.sync = new ChatSync(id, {
      ...this.store,
      fetchHistory: ({ before, limit = before ? PAGE_MESSAGES : firstPageMessages }) =>
        this.readHistory({ limit, before }),
    });
  }

  attachmentAddress(attachment_id: string): string {
    return address("/api/sessions/{id}/attachments/{attachment_id}", { id: this.id, attachment_id });
  }

  protected readHistory(query: { limit: number; before?: string }): Promise<History> {
    return api("GET", "/api/sessions/{id}/messages", { id: this.id, query });
  }

  /** Follows the chat until the returned function is called. */
  open(): () => void {
    if (this.store.getState().status === "gone") return () => {};
    const refresh = coalesced(async () => {
      const detail = await api("GET", "/api/sessions/{id}", { id: this.id });
      const { access, owner, family_id } = detail.session;
      if (family_id) void noteChatOf(this.id, family_id);
      this.store.setState({ ...detail, access, owner });
      if (family_id)
        this.store.setState({
          versions: (await api("GET", "/api/sessions/{id}/versions", { id: this.id })).prompts,
        });
    });
    const stopListening = onChange((id) => {
      const others = this.store.getState().session?.versions_with_jobs;
      if (id === null || id === this.id || others?.includes(id)) refresh();
    });
    // Only the list tells of the first job of another version.
    const stopFollowingList = useApp.subscribe((now, before) => {
      const chatId = this.store.getState().session?.family_id;
      if (chatId && versionsWithJobs(now.sessions, chatId) !== versionsWithJobs(before.sessions, chatId))
        refresh();
    });
    const unwatch = connect().watch(this.sync);
    refresh();
    return () => {
      stopListening();
      stopFollowingList();
      unwatch();
      this.sync.reset();
    };
  }

  /** An open panel keeps its size. */
  show(wanted: Panel | undefined): void {
    const panel = wanted && { fillsWindow: this.store.getState().panel?.fillsWindow, ...wanted };
    this.store.setState({ panel });
    // A reload brings it back from there.
    history.replaceState({ ...history.state, panel: panel ?? null }, "");
  }

  readonly openApp = (app: AppPlace): void => {
    this.store.setState({ app });
    this.show({ tab: "preview" });
  };

  /** A card that a person has opened doesn't fold away when a run forms around it. */
  setOpen(partIds: string[], isOpen: boolean): void {
    this.store.setState(({ opened }) => ({ opened: withMembers(opened, partIds, isOpen) }));
    if (isOpen) this.setUnfolded(partIds, true);
  }

  setUnfolded(partIds: string[], isUnfolded: boolean): void {
    this.store.setState(({ unfolded }) => ({ unfolded: withMembers(unfolded, partIds, isUnfolded) }));
  }

  async offerUndo(): Promise<void> {
    const undoing = await this.findLoading(lastUndoableTask);
    if (!undoing) throw new Error("This chat has no changes to undo.");
    this.store.setState({ undoing });
  }

  earlierPrompt(back: number): Promise<string | undefined> {
    return this.findLoading(({ blocks }) => typedPrompts(blocks)[back]);
  }

  /** Tells now, and after each change of the prompts, which ids the server is known to have. */
  readonly watchArrivals = (listener: (hasArrived: (id: string) => boolean) => void): (() => void) => {
    const tell = ({ view, waiting_prompts = [] }: ChatState): void =>
      listener(
        (id) =>
          waiting_prompts.some((prompt) => prompt.id === id) ||
          view.blocks.some(
            (block) =>
              block.type === "prompt" && block.input.some((part) => (part.steer_id ?? part.task_id) === id),
          ),
      );
    tell(this.store.getState());
    return this.store.subscribe((now, before) => {
      if (now.view.held !== before.view.held || now.waiting_prompts !== before.waiting_prompts) tell(now);
    });
  };

  /** Prompts that were waiting stay in the chat, to be sent again or taken back. */
  async stopAndWait(): Promise<void> {
    while (await api("POST", "/api/sessions/{id}/abort", { id: this.id }))
      await new Promise((again) => setTimeout(again, 150));
  }

  loadOlder(): Promise<void> {
    return this.sync.loadOlder();
  }

  async seek(messageId: string): Promise<void> {
    await this.findLoading(({ held }) => held.has(messageId) || undefined);
  }

  /** Loads older pages until something is found in the view, or there are no more. */
  private async findLoading<T>(find: (view: ChatView) => T | undefined): Promise<T | undefined> {
    const { getState } = this.store;
    while (find(getState().view) === undefined && getState().before !== null)
      await this.sync.loadOlder(SEEK_MESSAGES);
    return find(getState().view);
  }

  async update(changes: SessionChanges): Promise<void> {
    this.store.setState(await api("PATCH", "/api/sessions/{id}", { id: this.id, body: changes }));
  }
}
