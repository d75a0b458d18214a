import type { NamedUser } from "@/lib/protocol/messages";
import { url } from "./api";
import { Chat } from "./chat-store";

/** Enough for most chats to be read from their start. */
const FIRST_PAGE_MESSAGES = 500;

/** A chat as a link shows it: history, and no stream. */
export class LinkChat extends Chat {
  constructor(code: string, owner: NamedUser) {
    super(code, url`/api/links/${code}`, FIRST_PAGE_MESSAGES);
    this.store.setState({ status: "loading", access: "link", owner });
  }

  override open(): () => void {
    void this.sync.load();
    return () => this.sync.reset();
  }
}
