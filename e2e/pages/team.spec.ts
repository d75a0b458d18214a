import { scratchFolder } from "@/lib/testing/machine";
import { call, gate } from "@/lib/testing/mock-provider";
import { Api } from "../support/api-client";
import { ChatPage } from "../support/chat-page";
import { expect, never, quickenArming, signIn } from "../support/fixtures";
import { cookieOf, join, PASSWORD, share, stranger, test as withOwner } from "../support/people";
import { checkScreen, SIZES } from "../support/screens";

const test = withOwner.extend({
  /** Opens a browser of its own, signed in as someone or as nobody. A script error fails the test. */
  async visit({ browser, owner, viewport, colorScheme, armingSpeed }, use) {
    const [contexts, errors] = [[], []];
    await use(async (person) => {
      const context = await browser.newContext({
        baseURL: owner.url,
        viewport,
        colorScheme,
        reducedMotion: "reduce",
      });
      contexts.push(context);
      await quickenArming(context, armingSpeed);
      // A cookie that a page has used works for that page alone, so each browser gets its own.
      const form = person?.user && { name: person.user.name, password: PASSWORD };
      const signedIn = form && (await stranger(owner).call("POST", "/api/sign-in", form));
      const [name, value] = signedIn ? cookieOf(signedIn).cookie.split("=") : [];
      if (name) await context.addCookies([{ name, value, url: owner.url }]);
      const page = await context.newPage();
      page.on("pageerror", (error) => errors.push(error.message));
      if (person === owner) await signIn(page, owner);
      return Object.assign(new ChatPage(page), { check: (name, ready) => checkScreen(page, name, ready) });
    });
    await Promise.all(contexts.map((context) => context.close()));
    expect(errors).toEqual([]);
  },
});

async function signInWith({ page, button }, name, password) {
  await page.getByLabel("Name").fill(name);
  await page.getByLabel("Password").fill(password);
  await button("Sign in").click();
}

for (const [size, colorScheme] of [
  ["desktop", "light"],
  ["phone", "dark"],
]) {
  test.describe(`on a ${size}`, () => {
    test.use({ viewport: SIZES[size], colorScheme });

    test("someone is invited, limited, given a new password and disabled", async ({ owner, visit }) => {
      const [admin, ada] = [await visit(owner), await visit()];
      await admin.page.goto("/settings");
      await admin.page.getByRole("link", { name: "Invite people" }).click();
      await admin.button("Invite someone").click();
      await admin.button("Create the link").dblclick();
      const invite = await admin.page.getByLabel("Invite link").inputValue();
      await admin.check("invites", admin.page.getByText("For a member"));

      await ada.page.goto(invite);
      await ada.page.getByLabel("Name").fill("owner");
      await ada.page.getByLabel("Password").fill(PASSWORD);
      await ada.button("Create account").click();
      await ada.check("invite", ada.page.getByText("already"));
      await ada.page.getByLabel("Name").fill("Ada <b>");
      await ada.button("Create account").click();
      await ada.page.getByRole("button", { name: "Choose a workspace" }).click();
      await expect(ada.page.getByText("No folder is granted to you")).toBeVisible();
      await ada.page.goto(invite);
      await ada.check("used-invite", ada.page.getByText("This link doesn't work"));

      const folder = scratchFolder();
      await admin.button("Edit Ada <b>").click();
      await admin.page.getByLabel("Folders").fill(`${folder}/missing`);
      await admin.page.getByLabel("Monthly budget").fill("$ 20,50");
      await admin.button("Save").click();
      await admin.check("person", admin.page.getByRole("dialog").getByRole("alert"));
      await admin.page.getByLabel("Folders").fill(` "${folder}"\n\n`);
      await admin.button("Save").click();
      await admin.check("people", admin.page.getByText("$0.00 of $20.50 · 0 tokens · 1 folder"));

      await ada.page.goto("/settings");
      await expect(ada.page.getByText("Admins set up the models")).toBeVisible();
      await expect(ada.button("Add a provider")).toBeHidden();
      await ada.page.goto("/account");
      await ada.button("New token").click();
      await ada.page.getByRole("dialog").getByLabel("Name").fill("CI");
      await ada.button("Create").click();
      const secret = await ada.page.getByLabel("Token “CI”").inputValue();
      const script = new Api(owner.url, { authorization: `Bearer ${secret}` });
      expect((await script.ok("GET", "/api/me")).user.name).toBe("Ada <b>");
      await ada.check("account", ada.page.getByText(folder));
      await ada.button("Revoke").click();
      await ada.button("Revoke", ada.page.getByRole("dialog")).click();
      await expect(ada.page.getByText("No tokens.")).toBeVisible();
      await ada.button("Change password").click();
      await ada.page.getByLabel("Current password").fill(PASSWORD);
      await ada.page.getByLabel("New password").fill("second one");
      await ada.button("Save").click();
      await expect(ada.page.getByText("Your other browsers are signed out")).toBeVisible();

      await ada.button("Sign out").click();
      await expect(ada.page.getByText("Sign in to Weft")).toBeVisible();
      await ada.page.goto("/people");
      await signInWith(ada, "ada <B>", PASSWORD);
      await ada.check("sign-in", ada.page.getByText("The name or the password is wrong."));
      await signInWith(ada, "ada <B>", "second one");
      await expect(ada.page.getByText("Only admins manage people")).toBeVisible();

      await admin.choose("More for Ada", "Make a reset link");
      await ada.page.goto(await admin.page.getByLabel("Reset link").inputValue());
      await admin.page.keyboard.press("Escape");
      await ada.page.getByLabel("New password").fill("third one");
      await ada.check("reset", ada.button("Set password"));
      await ada.button("Set password").click();
      await expect(ada.page.getByRole("button", { name: "Model" })).toBeVisible();

      await admin.choose("More for Ada", "Disable");
      await admin.button("Disable").click();
      await signInWith(ada, "Ada <b>", "third one");
      await expect(ada.page.getByText("This account is disabled")).toBeVisible();
    });

    test("a long name fits its dialog", async ({ owner, visit }) => {
      const { user } = await join(owner, "augusta.ada.king.lovelace@analytical.example");
      const admin = await visit(owner);
      await admin.page.goto("/people");
      await admin.button(`Edit ${user.name}`).click();
      await admin.check("long-name", admin.page.getByLabel("Folders"));
    });

    test("a chat is watched, worked in, linked to and taken back", async ({ owner, visit, provider }) => {
      const people = [await join(owner, "Ada"), await join(owner, "Bo")];
      const [ada, bo, anyone] = [await visit(people[0]), await visit(people[1]), await visit()];
      const chat = await people[0].chat({ title: "Mend the build" });
      const held = gate();
      provider.script("Read the log", ["The log blames the linker."]);
      provider.script(
        "Why is it red?",
        [call("run_subagent", { description: "Read the log", prompt: "Read the log" })],
        ["Let me mend it.", call("exec_command", { cmd: "echo mended > build.txt" })],
        [held, "It is green."],
      );
      await ada.open(chat);
      await ada.send("Why is it red?");
      await bo.page.goto(`/chat/${chat.id}`);
      await expect(bo.page.getByText("There is no such chat")).toBeVisible();

      await ada.choose("More", "Share…");
      const dialog = ada.page.getByRole("dialog");
      await dialog.getByLabel("Colleague", { exact: true }).selectOption("Bo");
      await ada.button("Share", dialog).click();
      await expect(dialog.getByLabel("Access of Bo")).toHaveValue("view");
      await bo.open(chat);
      await expect(bo.page.getByRole("article", { name: "Ada" })).toContainText("Why is it red?");
      await bo.check("viewer", bo.page.getByText("Someone who can work in this chat has to answer."));
      for (const absent of [bo.box, bo.button("Approve"), bo.button("Edit"), bo.button("Regenerate")])
        await expect(absent).toHaveCount(0);

      await ada.button("Create a link").dblclick();
      await anyone.page.goto(await dialog.getByLabel("Link", { exact: true }).inputValue());
      await ada.check("share", dialog.getByText("Tool output is included"));

      await dialog.getByLabel("Access of Bo").selectOption("Can work");
      await bo.button("Approve").click();
      held.open();
      await expect(bo.conversation).toContainText("It is green.");
      await bo.send(provider.script("Thanks from Bo", ["Gladly."]));
      await bo.check("worker", bo.page.getByText("Gladly."));
      await expect(bo.button("Undo")).toHaveCount(0);
      await ada.page.keyboard.press("Escape");
      await expect(ada.page.getByRole("article", { name: "Bo" })).toContainText("Thanks from Bo");
      await ada.button("Ran").click();
      await ada.check("owner", ada.page.getByRole("paragraph").filter({ hasText: "Allowed by Bo" }));

      // As a mail program links it at the end of a sentence.
      await anyone.page.goto(`${anyone.page.url()}.`);
      await anyone.subagents.getByRole("button").first().click();
      await anyone.check("link", anyone.subagents.getByRole("article").getByText("blames the linker"));
      await expect(anyone.cards.last()).toContainText("Unfinished");
      await expect(anyone.conversation).not.toContainText("green");

      await ada.choose("More", "Share…");
      await ada.button("Stop sharing with Bo").click();
      await expect(bo.page.getByText("There is no such chat")).toBeVisible();
      await ada.page.keyboard.press("Escape");
      await ada.open((await chat.ok("POST", "/fork", { as_version: true })).session);
      await ada.choose("More", "Share…");
      await ada.check("other-versions", dialog.getByText("another version of this chat"));
      await ada.button("Revoke").click();
      await expect(ada.button("Revoke")).toHaveCount(0);
      await anyone.page.reload();
      await expect(anyone.page.getByText("This link doesn't work")).toBeVisible();
    });
  });
}

test("the page says who stopped a task", async ({ owner, visit, provider }) => {
  const person = await join(owner, "Bo");
  const chat = await owner.chat();
  await share(chat, person, "work");
  const [own, bo] = [await visit(owner), await visit(person)];
  await own.open(chat);
  await own.send(provider.script("Count for ever", ["One, ", never]));
  await bo.open(chat);
  await bo.button("Stop").click();
  await expect(own.conversation.getByText(/^Stopped/).last()).toHaveText("Stopped by Bo");
  await expect(bo.conversation.getByText(/^Stopped/).last()).toHaveText("Stopped");
  await own.expectSameAfterReload();
});

test("a member is told what only an admin can mend", async ({ owner, visit, provider }) => {
  const person = await join(owner, "Bo");
  const workspace = scratchFolder();
  const chat = await owner.chat({ workspace });
  await share(chat, person, "work");
  const bo = await visit(person);
  await bo.open(chat);
  const note = bo.page.getByText("This chat's folder isn't granted to you");
  await bo.check("not-granted", note);

  await person.limit({ folders: [workspace] });
  await bo.open(chat);
  await bo.send(provider.script("With a bad key", [{ status: 401 }]));
  await bo.check("ask-an-admin", bo.page.getByText("ask an admin."));
  await expect(note).toHaveCount(0);
});

test("people who take turns in one browser don't meet each other's drafts or chats", async ({
  owner,
  visit,
}) => {
  await join(owner, "Ada");
  await owner.chat({ title: "The owner's plans" });
  const first = await visit(owner);
  await expect(first.page.getByRole("link", { name: "The owner's plans" })).toBeVisible();
  await first.box.fill("Half a thought");

  const { invite } = await owner.ok("POST", "/api/invites");
  const second = new ChatPage(await first.page.context().newPage());
  await second.page.goto(invite.url);
  await expect(second.page.getByText("signed in already")).toBeVisible();
  await second.page.getByLabel("Name").fill("Bo");
  await second.page.getByLabel("Password").fill(PASSWORD);
  await second.button("Create account").click();
  for (const { page, box } of [second, first]) {
    await expect(page.getByRole("link", { name: "Account Bo" })).toBeVisible();
    await expect(page.getByText("No chats yet.")).toBeVisible();
    await expect(box).toHaveValue("");
  }
  await signIn(first.page, owner);
  for (const { page, box } of [first, second]) {
    await expect(page.getByRole("link", { name: "The owner's plans" })).toBeVisible();
    await expect(box).toHaveValue("Half a thought");
  }
});
