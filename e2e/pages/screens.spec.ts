import { call } from "@/lib/testing/mock-provider";
import { writeFiles } from "@/lib/testing/tool-rig";
import { ChatPage } from "../support/chat-page";
import { expect, never, signIn, test } from "../support/fixtures";
import { checkScreen, SIZES } from "../support/screens";

const exec = (cmd) => call("exec_command", { cmd });

for (const [size, colorScheme] of [
  ["desktop", "light"],
  ["phone", "dark"],
]) {
  test(`every screen passes axe in both themes and fits, on a ${size}`, async ({
    server,
    provider,
    page,
  }) => {
    test.slow();
    await page.setViewportSize(SIZES[size]);
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    const ui = new ChatPage(page);
    const check = (name, ready) => checkScreen(page, name, ready, { inBothThemes: true });
    async function checkDialog(name, open, ready = page.getByRole("dialog")) {
      await open();
      await check(name, ready);
      await page.keyboard.press("Escape");
      await expect(ready).toBeHidden();
    }

    await page.goto(server.url);
    await check("sign-in", page.getByLabel("Access token"));
    await signIn(page, server);
    await check("new", page.getByRole("button", { name: "Model" }));
    await checkDialog(
      "workspace",
      () => page.getByRole("button", { name: "Workspace" }).click(),
      ui.button("Up one folder"),
    );
    await checkDialog(
      "model-menu",
      () => page.getByRole("button", { name: "Model" }).click(),
      page.getByRole("menu"),
    );

    const busy = await server.api.chat({ approval_mode: "allow-all" });
    const todos = ["done", "in_progress", "pending"].map((status) => ({
      text: `A step that is ${status}`,
      status,
    }));
    const job = call("exec_command", { cmd: "echo listening; sleep 600", background: true });
    await busy.run(provider.script("Start the server", [job, call("update_todos", { todos })]));
    await busy.ok("PATCH", "", { approval_mode: "auto" });
    await busy.send(
      provider.script("Ask me", [
        call("ask_user", { question: "Which port?", options: ["3000", "Any that is free"] }),
      ]),
    );
    await page.goto(`${server.url}/chat/${busy.id}`);
    await check("question", page.getByRole("button", { name: "3000", disabled: false }));
    await checkDialog(
      "jobs",
      () => ui.button("Jobs").click(),
      page.getByRole("list", { name: "Jobs" }).getByText("listening", { exact: true }),
    );
    await busy.ok("DELETE", "");

    const chat = await server.api.chat({ approval_mode: "allow-all" });
    writeFiles(chat.workspace, { "sum.js": "// Adds two numbers.\nexports.sum = (a, b) => a - b;\n" });
    await chat.run(
      provider.script(
        "Why does the test fail?",
        [
          { think: "The sum is off, so I will read it." },
          call("read_file", { file_path: "sum.js" }),
          exec("ls"),
          exec("node -v"),
          exec("echo 'expected 5, got -1'; exit 1"),
        ],
        [
          "It **subtracts**:\n\n```js\nexports.sum = (a, b) => a - b; // here\n```\n\n| Input | Result |\n|---|---|\n| 2, 3 | $$-1$$ |\n\nSee sum.js:2.\n\n```mermaid\ngraph LR; a-->b\n```",
        ],
      ),
    );
    await page.goto(`${server.url}/chat/${chat.id}`);
    await expect(page.locator(".katex")).toBeVisible();
    await check("chat", page.getByRole("img", { name: "Diagram" }));
    await checkDialog(
      "source",
      () => page.getByRole("link", { name: "sum.js:2" }).click(),
      page.locator("[data-line]"),
    );
    await chat.ok("PATCH", "", { approval_mode: "ask-writes" });
    await chat.send(
      provider.script("Mend it", [
        exec("rm sum.js"),
        call("run_subagent", { prompt: provider.script("Wait a while", [exec("sleep 100")]) }),
        call("edit_file", { file_path: "sum.js", old_string: "a - b", new_string: "a + b" }),
        exec("npm test"),
        never(),
      ]),
    );
    await ui.button("Deny", ui.cards.nth(4)).click();
    await ui.button("Approve", ui.cards.nth(5)).click();
    await chat.send("Then update the docs", { when_busy: "queue" });
    await check("approval", page.getByRole("figure", { name: "Diff" }));
    await checkDialog(
      "files",
      () => ui.button("Files").click(),
      page.getByRole("button", { name: /^sum.js \d+ B/ }),
    );
    await checkDialog("search", () => page.keyboard.press("Control+k"), page.getByRole("option").first());
    await checkDialog("commands", () => ui.box.fill("/"), page.getByRole("listbox"));
    if (size === "phone") await checkDialog("sidebar", () => ui.button("Open the chat list").click());
    await page.goto(`${server.url}/approvals`);
    await check("inbox", ui.button("Approve"));
    await chat.ok("POST", "/abort");
    await chat.idle();
    await chat.run(
      provider.script(
        "Once again",
        [{ status: 503, message: "Overloaded" }],
        [{ status: 401, message: "Incorrect key" }],
      ),
    );
    await page.goto(`${server.url}/chat/${chat.id}`);
    await check("failure", ui.button("Try again"));
    await page.getByRole("link", { name: "Trace inspector" }).click();
    await page.getByLabel("Task").selectOption({ index: 0 });
    await check("inspector", page.getByText("System prompt", { exact: true }));
    await page.goto(`${server.url}/settings`);
    await check("settings", page.getByText("No servers."));
    await ui.button("Add a provider").click();
    await page.getByLabel("Model id").fill("a-model-with-a-name-as-long-as-some-really-are/v2-instruct-q4");
    await ui.button("Add").click();
    await page.getByLabel("Context window").fill("0");
    await check("provider", page.getByText("Write a whole number"));
    await page.keyboard.press("Escape");
    await check("question", ui.button("Discard"));
    await ui.button("Discard").click();
    await checkDialog("mcp", () => ui.button("Add a server").click());

    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const system = await background();
    await page.getByLabel("Theme").selectOption(colorScheme === "light" ? "Dark" : "Light");
    await page.goto(`${server.url}/chat/junk`);
    expect(await background()).not.toBe(system);
    await check("not-found", page.getByText("There is no such chat"));
  });
}
