import { createServer } from "node:http";
import { freshInstallation } from "@/lib/testing/databases";
import { listenOnLoopback } from "@/lib/testing/machine";
import { hasSandbox } from "@/lib/testing/tool-rig";
import { ChatPage } from "../support/chat-page";
import { expect, signIn, test } from "../support/fixtures";
import { exec, folderWith } from "../support/undo";

test("a card shows its hosts and what was sent, Settings opens and revokes hosts, and leaving the sandbox shows the hooks", async ({
  startServer,
  page,
  provider,
}) => {
  test.skip(!(await hasSandbox()));
  const site = createServer((_, response) => response.end("reached"));
  const host = `localhost:${await listenOnLoopback(site)}`;
  const server = await startServer({ ...(await freshInstallation()), WEFT_FETCH_ALLOW: host });
  const ui = new ChatPage(page);
  await signIn(page, server);
  const workspace = folderWith("git init -q; echo 'echo hook' > .git/hooks/pre-push");
  const chat = await server.api.chat({ workspace, approval_mode: "auto" });
  await chat.send(
    provider.script(
      "Go",
      [exec(`curl -sS ${host}`, { hosts: [host, "pypi.org"] })],
      [exec("git push", { access: "host" })],
    ),
  );
  await page.goto(`${server.url}/chat/${chat.id}`);
  await expect(page.getByRole("list", { name: "Hosts" })).toHaveText(`${host}pypi.org`);
  await ui.choose("Open Package registries", "In this project");
  await expect(page.getByRole("list", { name: "Connections" })).toHaveText(
    new RegExp(`^${host}: \\d+ B sent, \\d+ B received$`),
  );
  await expect(page.getByRole("group")).toContainText(
    /outside the sandbox.*\.git\/hooks\/pre-pushecho hook/s,
  );
  await expect(page.getByRole("button", { name: "Always allow" })).toBeHidden();
  await ui.button("Deny").click();

  await page.goto(`${server.url}/settings`);
  const rules = page.getByRole("region", { name: "Always allowed" }).getByRole("listitem");
  await expect(rules).toHaveText([/Package registries.*In the project.*pypi\.org/, new RegExp(host)]);
  await ui.button("Revoke", rules.first()).click();
  await ui.button("Open hosts…").click();
  await page.getByRole("checkbox", { name: "GitHub" }).check();
  await page.getByLabel("Other hosts").fill("*.example.com");
  await ui.button("Open").click();
  await expect(page.getByRole("alert").filter({ hasText: "wildcard" })).toBeVisible();
  await page.getByLabel("Other hosts").fill(`https://Example.com/docs, ${host}`);
  await ui.button("Open").click();
  await expect(rules).toHaveText([
    new RegExp(host),
    /GitHub.*In the project.*api\.github\.com/,
    /reaching example\.com/,
  ]);
  site.close();
});
