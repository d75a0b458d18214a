import { expect } from "@playwright/test";

/** A chat's page, by the names that people and screen readers know. */
export class ChatPage {
  constructor(readonly page) {
    this.box = page.getByRole("textbox", { name: "Message" });
    this.conversation = page.getByRole("region", { name: "Conversation" });
    // Chats without a title have this name too, further down.
    this.newChat = page.getByRole("link", { name: "New chat" }).first();
    this.cards = page.locator("[data-tool-call-id]");
    this.subagents = page.locator("[data-session-id]");
  }

  button = (name, within = this.page) => within.getByRole("button", { name, exact: true });

  async open(chat) {
    await this.page.goto(`/chat/${chat.id}`);
    await expect(this.conversation).toBeVisible();
  }

  async send(text) {
    await this.box.fill(text);
    await this.button("Send").click();
    await expect(this.box).toHaveValue("");
  }

  async choose(menu, item) {
    await this.page.getByRole("button", { name: menu }).first().click();
    await this.page.getByRole("menu").getByText(item, { exact: true }).click();
  }

  /** The first, second or a later click of a series, where the pointer is. */
  async nthClick(clickCount) {
    await this.page.mouse.down({ clickCount });
    await this.page.mouse.up({ clickCount });
  }

  /** The conversation's text, without the seconds that tick while a call runs. */
  shown = () =>
    this.conversation.evaluate((conversation) => {
      const copy = conversation.cloneNode(true);
      for (const timer of copy.querySelectorAll("[role=timer]")) timer.textContent = "…";
      return copy.textContent;
    });

  /** The page after a reload shows what it showed before. */
  async expectSameAfterReload() {
    const before = await this.shown();
    await this.page.reload();
    await expect.poll(this.shown).toBe(before);
  }
}
