import type { History } from "@/lib/protocol/events";
import type { NamedUser } from "@/lib/protocol/messages";
import { address, api } from "./api";
import { Chat } from "./chat-store";

/** Enough for most chats to be read from their start. */
const FIRST_PAGE_MESSAGES = 500;

/** A chat as a link shows it: history, and no stream. */
export class LinkChat extends Chat {
  constructor(code: string, owner: NamedUser) {
    super(code, FIRST_PAGE_MESSAGES);
    this.store.setState({ status: "loading", access: "link", owner });
  }

  override attachmentAddress(attachment_id: string): string {
    return address("/api/links/{code}/attachments/{attachment_id}", { code: this.id, attachment_id });
  }

  protected override readHistory(query: { limit: number; before?: string }): Promise<History> {
    return api("GET", "/api/links/{code}/messages", { code: this.id, query });
  }

  override open(): () => void {
    void this.sync.load();
    return () => this.sync.reset();
  }
}
