import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:http";
import { listenOnLoopback } from "@/lib/testing/machine";
import { TOKEN } from "@/lib/testing/server";
import { writeFiles } from "@/lib/testing/tool-rig";
import { expect, test } from "../support/fixtures";

const SVG =
  '<svg xmlns="http://www.w3.org/2000/svg" width="30" height="20"><script>top.ran = true</script></svg>';

/** A server of the test's own that nothing may reach. */
async function stranger() {
  const reached = [];
  const server = createServer((_, response) => response.end()).on("connection", () => reached.push("tcp"));
  const udp = createSocket("udp4", () => reached.push("udp")).bind(0, "127.0.0.1");
  await once(udp, "listening");
  const url = `http://127.0.0.1:${await listenOnLoopback(server)}`;
  return { url, udpPort: udp.address().port, reached, close: () => [server.close(), udp.close()] };
}

test("a reply shows the workspace's pictures and diagrams, and its links open files as what they are", async ({
  ui,
  api,
  provider,
  page,
}) => {
  const outside = await stranger();
  const chat = await api.chat();
  writeFiles(chat.workspace, {
    "out/my chart.svg": SVG,
    "bare.svg": `<!-- An <svg> icon --><svg width="40" height="20"><text id="a">Größe</text>
      <use xlink:href="#a"/>${SVG}${"<g/>".repeat(70_000)}</svg>`,
    "out/data.csv": '\ufeffname;n\r\n"a;b";2\r\n',
    "out/notes.md": "# Notes\n\n![inner](my%20chart.svg) [data](./data.csv)",
    "src/deep/long.js": "const a = 1;\n".repeat(400),
  });
  const diagram = (source) => `\n\n\`\`\`mermaid\n${source}\n\`\`\``;
  await chat.run(
    provider.script("Show", [
      `![chart](out/my chart.svg) ![bare](bare.svg) ![gone](gone.png) [notes](out/notes.md), \`long.js:300\` and [all](out)`,
      diagram(`graph LR; Alpha-->B@{ img: "${outside.url}/a.png" }`),
      diagram("graph LR; A--[[>"),
    ]),
  );
  await ui.open(chat);
  await expect(page.getByRole("img", { name: "chart" })).toHaveJSProperty("naturalWidth", 30);
  await expect(page.getByRole("img", { name: "bare" })).toHaveJSProperty("naturalWidth", 40);
  await expect(ui.conversation).toContainText(
    /there is no picture at gone.png.*can't be drawngraph LR; A--\[\[>/s,
  );
  await expect(page.getByRole("img", { name: "Diagram: Alpha" })).not.toHaveJSProperty("naturalWidth", 0);
  await ui.button("Show source").click();
  await expect(ui.conversation).toContainText("Alpha-->B");

  const panel = page.getByRole("tabpanel");
  await page.getByRole("link", { name: "long.js:300" }).click();
  await expect(panel.locator("[data-line='300']")).toBeInViewport();
  await expect(panel.locator(".hljs-keyword").first()).toHaveText("const");
  await page.getByRole("link", { name: "all", exact: true }).click();
  await expect(panel.getByRole("listitem")).toHaveCount(3);
  await page.getByRole("link", { name: "notes" }).click();
  await expect(panel.getByRole("img", { name: "inner" })).toHaveJSProperty("naturalWidth", 30);
  await panel.getByRole("link", { name: "data" }).click();
  await expect(panel.getByRole("cell")).toHaveText(["a;b", "2"]);
  expect([outside.reached, await page.evaluate(() => window.ran)]).toEqual([[], undefined]);
  const { headers } = await chat.call("GET", "/files/image?path=out/my chart.svg");
  expect(`${headers.get("content-disposition")} ${headers.get("content-security-policy")}`).toMatch(
    /^attachment.* sandbox/,
  );
  outside.close();
});

test("the side panel is as it was after a reload, and doesn't follow to another chat", async ({
  ui,
  api,
  page,
}) => {
  const [chat, other] = [await api.chat(), await api.chat({ title: "Without a panel" })];
  writeFiles(chat.workspace, { "a.md": "[next](b.md)", "b.md": "The second" });
  const panel = page.getByRole("tabpanel");
  await page.goto(`/chat/${chat.id}?file=a.md`);
  await panel.getByRole("link", { name: "next" }).click();
  await expect(panel).toContainText("The second");
  await page.reload();
  await expect(panel).toContainText("The second");
  await page.reload();
  await expect(panel).toContainText("The second");

  await page.getByRole("link", { name: "Without a panel" }).click();
  await expect(page).toHaveURL(`/chat/${other.id}`);
  await expect(panel).toHaveCount(0);
  await page.goBack();
  await ui.button("Close").click();
  await page.reload();
  await expect(ui.conversation).toBeVisible();
  await expect(panel).toHaveCount(0);
});

test("a link leads to a heading, in another document or in its own", async ({ ui, api, provider, page }) => {
  const chat = await api.chat();
  const filler = "A paragraph.\n\n".repeat(60);
  writeFiles(chat.workspace, {
    "docs/a.md": `## Größe & \`size\`\n\n[again](#use-1)\n\n${filler}## Use\n\n[up](#gr%C3%B6%C3%9Fe--size)\n\n${filler}## Use\n\n${filler}`,
  });
  await chat.run(provider.script("Where?", ["Under [use](docs/a.md#Use)."]));
  await ui.open(chat);
  const headings = page.getByRole("tabpanel").getByRole("heading");
  for (const [name, position] of [
    ["use", 1],
    ["up", 0],
    ["again", 2],
  ]) {
    await page.getByRole("link", { name, exact: true }).click();
    await expect(headings.nth(position)).toBeInViewport();
  }
});

test("a previewed page runs its own scripts, styles and pictures, and reaches nothing else", async ({
  api,
  page,
  server,
}) => {
  const outside = await stranger();
  const [chat, other] = [await api.chat(), await api.chat()];
  const peer = `const peer = new RTCPeerConnection({ iceServers: [{ urls: "stun:127.0.0.1:${outside.udpPort}" }] }); peer.createDataChannel("a"); peer.setLocalDescription();`;
  writeFiles(other.workspace, { "a.txt": "other" });
  writeFiles(chat.workspace, {
    ".env": "KEY=hush",
    "a.txt": "own",
    "site/a.svg": SVG,
    "site/a.css": "h1 { color: rgb(1, 2, 3) }",
    "site/index.html": `<!doctype html><link rel="stylesheet" href="/a.css"><h1>Größe</h1><img alt="own" src="a.svg">
      <img alt="" src="${outside.url}/img"><link rel="preconnect" href="${outside.url}"><link rel="prefetch" href="${outside.url}/next">
      <script>${peer}</script>
      <a href="${outside.url}/away">Leave</a><output></output><script type="module" src="main.js"></script>`,
    "site/main.js": `
      const read = async (address) => { const reply = await fetch(address, { credentials: "omit" }); if (!reply.ok) throw reply; return reply.text(); };
      const tries = {
        own: () => read("../a.txt"),
        storage: () => { localStorage.setItem("a", "kept"); return localStorage.getItem("a"); },
        env: () => read("../.env"),
        other: () => read("../..%2F${other.id}%2Fa.txt"),
        api: () => fetch("/api/sessions", { credentials: "include", mode: "no-cors" }),
        cookie: () => document.cookie,
        parent: () => parent.document.title,
        network: () => fetch("${outside.url}/fetch", { mode: "no-cors" }),
        popup: () => open("${outside.url}/popup").closed,
        top: () => { top.location = "${outside.url}/top"; },
      };
      const results = [];
      for (const [name, attempt] of Object.entries(tries)) try { results.push(name + "=" + await attempt()); } catch {}
      document.querySelector("output").textContent = results.join();`,
  });
  await page.goto(`/chat/${chat.id}?file=site/index.html&token=${TOKEN}`);
  const frame = page.frameLocator("iframe");
  await expect(frame.getByRole("status")).toHaveText("own=own,storage=kept");
  await expect(frame.getByRole("heading", { name: "Größe" })).toHaveCSS("color", "rgb(1, 2, 3)");
  await expect(frame.getByRole("img", { name: "own" })).toHaveJSProperty("naturalWidth", 30);
  const address = await page.locator("iframe").getAttribute("src");
  await Promise.all([
    page.waitForEvent("framenavigated"),
    frame.getByRole("link", { name: "Leave" }).click(),
  ]);

  const statusOf = async (path) => (await fetch(server.url + path)).status;
  expect([await statusOf(address), await statusOf(address.replace(chat.id, other.id))]).toEqual([200, 403]);
  expect((await page.goto(address)).status()).toBe(403);
  expect(outside.reached).toEqual([]);
  outside.close();
});

test("a double click enters one folder, and a picture that can't be drawn says so", async ({
  ui,
  api,
  page,
}) => {
  const chat = await api.chat();
  writeFiles(chat.workspace, { "out/inner/a.txt": "a", "out/bad.svg": "<svg><rect></svg>" });
  await ui.open(chat);
  await ui.button("Files").click();
  const panel = page.getByRole("tabpanel");
  await ui.button("out", panel).hover();
  for (const clickCount of [1, 2]) {
    await ui.nthClick(clickCount);
    await expect(ui.button("inner", panel)).toBeVisible();
  }
  await panel.getByRole("button", { name: "bad.svg" }).click();
  await expect(panel).toContainText("This picture can't be drawn");
});

test("a previewed page's samples of markup show as they are written", async ({ api, page }) => {
  const chat = await api.chat();
  writeFiles(chat.workspace, {
    "a.svg": SVG,
    "index.html": '<code>&lt;a href="/about"&gt;</code><img alt="own" src="/a.svg">',
  });
  await page.goto(`/chat/${chat.id}?file=index.html&token=${TOKEN}`);
  const frame = page.frameLocator("iframe");
  await expect(frame.getByRole("img", { name: "own" })).toHaveJSProperty("naturalWidth", 30);
  await expect(frame.getByRole("code")).toHaveText('<a href="/about">');
});

test("code that fails to load leaves the chat standing, and comes when it can", async ({
  ui,
  api,
  provider,
  page,
}) => {
  const chat = await api.chat();
  await ui.open(chat);
  await expect(ui.box).toBeFocused();
  await page.route("**/_next/static/chunks/**", (route) => route.abort());
  await chat.run(provider.script("Code", ["```js\nlet answer\n```\n\n$x^2$"]));
  await ui.button("Files").click();
  await expect(page.getByText("Part of the page didn't load")).toBeVisible();
  await expect(ui.conversation).toContainText("let answer");
  await page.unrouteAll();
  await expect(page.getByText("No files here")).toBeVisible();
  await expect(page.locator(".hljs-keyword")).toHaveText("let");
  await expect(page.locator(".katex")).toBeVisible();
  await expect(page.getByText("Part of the page didn't load")).toBeHidden();
});
