import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { hostOfUrl } from "@/lib/protocol/hosts";
import { listenOnLoopback } from "@/lib/testing/machine";
import { contractInWord } from "@/lib/testing/office";
import { pdfOf } from "@/lib/testing/pdf";
import { toolRig } from "@/lib/testing/tool-rig";
import { effectOf } from "./built-in";
import { decideAutomatically, offeredRules } from "./pipeline/policy";
import { isPublicAddress, permittedAddresses } from "./web/addresses";

test("only addresses of the public internet are public", () => {
  const open = ["1.1.1.1", "172.32.0.1", "2606:4700::1111", "::ffff:8.8.8.8"];
  const closed =
    `0.0.0.0 127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 192.0.0.1 198.18.0.1
    224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::7f00:1 ::ffff:7f00:1 ::ffff:10.0.0.1 fe80::1 fec0::1 fd00::1 ff02::1
    64:ff9b::a00:1 2002:7f00:1:: 2001::1 2001:db8::1 localhost`.split(/\s+/);
  expect([...open, ...closed].filter(isPublicAddress)).toEqual(open);
});

test("an exception holds for one host and port, and a mixed answer keeps only its public part", () => {
  const permitted = (url) =>
    permittedAddresses(hostOfUrl(new URL(url)), ["10.0.0.1", "1.1.1.1"], ["wiki.lan:443"]);
  expect(permitted("https://WIKI.lan/a")).toEqual(["10.0.0.1", "1.1.1.1"]);
  for (const url of ["http://wiki.lan", "https://wiki.lan:8443", "https://a.wiki.lan"])
    expect(permitted(url)).toEqual(["1.1.1.1"]);
});

test("a fetch asks, and its rule covers one host", () => {
  const fetchOf = (url) =>
    effectOf({ name: "web_fetch", arguments: JSON.stringify({ url }) }, { active: true });
  const rules = offeredRules("web_fetch", fetchOf("https://Docs.example/a"));
  const allowed = (url) => decideAutomatically("web_fetch", fetchOf(url), "ask-writes", rules)?.by;
  expect(
    [
      "https://docs.example/b?c",
      "https://docs.example.evil.test",
      "https://docs.example:444",
      "https://x.docs.example",
    ].map(allowed),
  ).toEqual(["rule", undefined, undefined, undefined]);
});

async function site(routes) {
  const hits = [];
  const server = createServer((request, response) => {
    hits.push(request.headers.host + request.url);
    const [status, headers, body] = routes[request.url] ?? [404, {}, "No such page"];
    response.writeHead(status, headers).end(body);
  });
  const port = await listenOnLoopback(server);
  onTestFinished(() => server.close().closeAllConnections());
  const rig = await toolRig({}, { fetchAllow: [`localhost:${port}`] });
  const get = (path, more) => rig.run("web_fetch", { url: `http://localhost:${port}${path}`, ...more });
  return { port, hits, rig, get };
}
const typed = (type, body, more) => [200, { "content-type": type, ...more }, body];

test("a page's main content comes as Markdown, and text, JSON and PDF as they are read elsewhere", async () => {
  const article = `<h2>Café</h2><p>${"Words of the article. ".repeat(30)}<a href="/more">More</a></p><pre><code>npm test</code></pre>`;
  const html = `<html><head><meta charset="windows-1252"><title>Guide</title><script>evil()</script></head><body><nav><a href="/">Menu item</a></nav><article>${article}</article><footer>Small print</footer></body></html>`;
  const { get, port } = await site({
    "/page": typed("text/html", gzipSync(Buffer.from(html, "latin1")), { "content-encoding": "gzip" }),
    "/bare": typed("text/html", "<p>Only <b>this</b>"),
    "/json": typed("application/json", '{"a": 1}'),
    "/lines": typed("text/plain", "line\n".repeat(20_000)),
    "/wide": typed("text/plain", `${"x".repeat(60_000)}end`),
    "/pdf": typed("application/octet-stream", pdfOf(["Paper"])),
  });
  const page = (await get("/page")).output;
  expect(page).toMatch(
    new RegExp(`^# Guide\n\n## Café\n.*\\[More\\]\\(http://localhost:${port}/more\\).*\`\`\`\nnpm test`, "s"),
  );
  expect(page).not.toMatch(/Menu item|Small print|evil/);
  expect((await get("/bare")).output).toBe("Only **this**");
  expect((await get("/json")).output).toBe('{"a": 1}');
  expect((await get("/lines")).output).toMatch(/Go on with offset 9801\.\]$/);
  expect((await get("/wide", { offset: 5 })).output).toMatch(/^x{10000}\nx{10000}\nend$/);
  expect((await get("/pdf")).output).toContain("[Page 1]\nPaper");
  expect(await get("/gone")).toEqual({
    status: "failed",
    output: expect.stringMatching(/No such page.*404/),
  });
});

test("five redirects are followed, one to another host is the result, and the size is limited once unpacked", async () => {
  const other = await site({});
  const hops = Array.from({ length: 6 }, (_, index) => [`/${index + 1}`, [302, { location: `/${index}` }]]);
  const { get } = await site({
    ...Object.fromEntries(hops),
    "/0": typed("text/plain", "there"),
    "/away": [301, { location: `http://localhost:${other.port}/x` }],
    "/file": [302, { location: "file:///a" }],
    "/big": typed("text/plain", gzipSync(Buffer.alloc(11e6, "a")), { "content-encoding": "gzip" }),
  });
  expect((await get("/5")).output).toBe("there");
  expect((await get("/6")).output).toContain("more than 5 times");
  expect((await get("/away")).output).toContain(`fetch http://localhost:${other.port}/x`);
  expect((await get("/file")).output).toContain("no plain http");
  expect((await get("/big")).output).toContain("limit of 10 MB");
  expect(other.hits).toEqual([]);
});

test("a server on loopback is refused under every name that isn't listed", async () => {
  const { rig, port, hits, get } = await site({ "/": typed("text/plain", "here") });
  for (const host of ["127.0.0.1", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"])
    expect((await rig.run("web_fetch", { url: `http://${host}:${port}/` })).output).toContain(
      "not a public address",
    );
  expect((await (await toolRig()).run("web_fetch", { url: `http://localhost:${port}/` })).output).toContain(
    "WEFT_FETCH_ALLOW",
  );
  for (const url of ["file:///a", "localhost", `http://a:b@localhost:${port}/`])
    expect(rig.problem("web_fetch", { url })).toContain("http or https");
  expect((await get("/")).output).toBe("here");
  expect(hits).toEqual([`localhost:${port}/`]);
});

test.each([
  ["text/html; charset=ISO-8859-1", Buffer.from("<p>\x93café\x94 \x805</p>", "latin1"), "“café” €5"],
  ["text/html; charset=ISO-8859-1", "\ufeff<p>café</p>", "café"],
  ["text/html", '<meta charset="utf-16"><p>café</p>', "café"],
  ["text/html", '<link charset="latin1"><meta charset=utf-8><p>café</p>', "café"],
  ["text/plain; charset=utf-16le", Buffer.from("café", "utf16le"), expect.stringMatching(/^café$/)],
  ["application/zip; charset=utf-8", gzipSync("packed"), expect.stringContaining("binary file")],
])("a response is decoded as a browser would: %# %s", async (type, body, expected) => {
  const { get } = await site({ "/": typed(type, body) });
  expect((await get("/")).output).toEqual(expected);
});

test("a page comes without its embedded pictures' bytes, with what follows its end, or with where it leads", async () => {
  const words = `<p>${"Words of the article. ".repeat(30)}</p>`;
  const plot = `<img alt="plot" width="600" height="400" src="data:image/png;base64,${"QUJD".repeat(40_000)}">`;
  const { get, port } = await site({
    "/notebook": typed("text/html", `<html><body>${words}${plot}<p>The result.</p></body></html>`),
    "/early": typed("text/html", `<html><body><p>First.</p></body></html>${words}`),
    "/old/": typed("text/html", '<head><meta http-equiv="Refresh" content="0; URL=../new"></head><body>'),
  });
  expect((await get("/notebook")).output).toMatch(/!\[plot\]\(data:…\)\s+The result\.$/);
  expect((await get("/early")).output).toMatch(/^First\.\s+Words of/);
  expect((await get("/old/")).output).toContain(`fetch http://localhost:${port}/new]`);
});

test("a redirect to a path in raw UTF-8 is followed", async () => {
  const { get } = await site({
    "/": [302, { location: Buffer.from("/café").toString("latin1") }],
    "/caf%C3%A9": typed("text/plain", "there"),
  });
  expect((await get("/")).output).toBe("there");
});

test("a page keeps its comments and hidden tabs, and says when it needs its scripts", async () => {
  const article = `<article><h1>Install</h1><p>${"Words of the article. ".repeat(30)}</p></article>`;
  const pageWith = (body) =>
    typed("text/html", `<html><body><nav><a href="/">Menu item</a></nav>${body}</body></html>`);
  const { get } = await site({
    "/thread": pageWith(
      `${article}<div id="comments"><div class="comment"><p>Pin it to 2.1.</p></div></div>`,
    ),
    "/tabs": pageWith(`${article}<div role="tabpanel" hidden><pre>brew install weft</pre></div>`),
    "/shell": pageWith('<div id="root">Loading…</div><script src="/app.js"></script>'),
    "/contract": typed("application/octet-stream", await contractInWord()),
  });
  const [thread, tabs, shell, contract] = await Promise.all(
    ["/thread", "/tabs", "/shell", "/contract"].map(async (path) => (await get(path)).output),
  );
  expect(thread).toContain("Pin it to 2.1.");
  expect(tabs).toContain("brew install weft");
  expect(thread + tabs).not.toMatch(/Menu item|JavaScript/);
  expect(shell).toContain("may need JavaScript");
  expect(contract).toContain("Pay within 30 days.");
});

test.each([
  [
    "a comment beside its byline",
    '<div id="comments"><div class="comment"><div>A reader</div>Set KEPT to zero.</div></div>',
  ],
  [
    "a tab that differs in one word",
    ["linux", "KEPT"]
      .map(
        (name, index) =>
          `<div role="tabpanel" ${index ? "hidden" : ""}><pre>curl https://downloads.example.com/widget/releases/${name}.sh</pre></div>`,
      )
      .join(""),
  ],
  [
    "a section about cookies",
    '<section id="cookies"><p>KEPT</p></section><div class="comment"><p>Thanks a lot.</p></div>',
  ],
  ["a warning at the side", '<aside class="warning"><p>Nothing is KEPT.</p></aside>'],
])("a page keeps %s", async (_, more) => {
  const { get } = await site({
    "/": typed(
      "text/html",
      `<div class="content"><h1>Guide</h1><p>${"Words of the article. ".repeat(30)}</p>${more}</div>`,
    ),
  });
  expect((await get("/")).output).toContain("KEPT");
});
