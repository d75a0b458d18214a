import { execFile, execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { gunzipSync } from "node:zlib";
import { DATABASES, freshInstallation } from "@/lib/testing/databases";
import { freePort, IS_THOROUGH, scratchFolder } from "@/lib/testing/machine";
import { call } from "@/lib/testing/mock-provider";
import { TOKEN, weftCommand } from "@/lib/testing/server";
import { expect, signIn, test } from "../support/fixtures";

test("a taken port, a folder in use, an unreachable database and a bad flag each get one sentence", async ({
  startServer,
}) => {
  const server = await startServer(await freshInstallation("embedded"));
  const PORT = String(await freePort());
  const cases = [
    [[], { WEFT_DATA_DIR: scratchFolder(), PORT: server.variables.PORT }, /^Port \d+ is already in use: .*$/],
    [
      ["--data-dir", server.variables.WEFT_DATA_DIR],
      { PORT },
      /^The data folder .* is in use by another Weft: .*$/,
    ],
    [
      [],
      {
        WEFT_DATA_DIR: scratchFolder(),
        PORT,
        DATABASE_URL: `postgres://me:hush@127.0.0.1:${await freePort()}/x`,
      },
      /^The database at 127.0.0.1:\d+ can't be used (?!.*hush).*$/,
    ],
    [["--prot", "1"], {}, /^Unknown option '--prot': see weft --help\.$/],
  ];
  for (const [args, variables, sentence] of cases)
    expect(await weftCommand(args, variables)).toEqual({ code: 1, output: expect.stringMatching(sentence) });
  expect((await weftCommand(["--help"])).output).toContain("restore <file>");
  expect((await weftCommand(["--version"])).output).toBe(
    JSON.parse(readFileSync("package.json", "utf8")).version,
  );
});

test("weft check passes a Trace, an export and a captured stream, and names what a damaged one breaks", async ({
  api,
  provider,
}) => {
  const chat = await api.chat();
  const live = await chat.watch();
  await chat.run(provider.script("Check", [call("search_files", { glob: "*" })], ["Last words"]));
  await expect.poll(() => live.events.at(-1).data.state).toBe("idle");
  const file = join(scratchFolder(), "capture");
  const check = (content) => {
    writeFileSync(file, content);
    return weftCommand(["check", file]);
  };
  const trace = await chat.ok("GET", "/trace");
  for (const content of [
    trace,
    `\ufeff${trace.replaceAll("\n", "\r\n")}`,
    await chat.ok("GET", "/export?format=jsonl"),
    live.raw,
  ]) {
    expect(await check(content)).toEqual({
      code: 0,
      output: expect.stringMatching(/^\d+ messages, in order\.$/),
    });
  }
  expect(await check(trace.replace(/.*"tool_call_output".*\n/, ""))).toEqual({
    code: 1,
    output: expect.stringMatching(/^G3 .* no output/),
  });
  expect(await check(live.raw.replace("Last words", "Last"))).toEqual({
    code: 1,
    output: expect.stringMatching(/^G1 .* don't add up/),
  });
  expect(await check(`${trace}{}`)).toEqual({
    code: 1,
    output: expect.stringMatching(/^Line \d+ isn't a Weft message/),
  });
});

for (const kind of DATABASES) {
  test(`backup and restore work while the server runs on ${kind}, and into another installation`, async ({
    startServer,
    provider,
  }) => {
    const server = await startServer(await freshInstallation(kind));
    const { api, variables } = server;
    await api.ok("POST", "/api/providers", {
      name: "keyed",
      api: "openai-chat",
      base_url: provider.url,
      api_key: "sk-kept",
      models: [{ id: "m" }],
    });
    const chat = await api.chat();
    const kept = await chat.run("Before the backup");
    const file = join(scratchFolder(), "weft.jsonl.gz");
    writeFileSync(file, "precious");
    expect(await weftCommand(["backup", file], variables)).toEqual({
      code: 1,
      output: expect.stringContaining("--force"),
    });
    expect(readFileSync(file, "utf8")).toBe("precious");
    expect((await weftCommand(["backup", file, "--force"], variables)).output.split("\n").sort()).toEqual([
      `Backed up 1 chat to ${file}.`,
      expect.stringContaining(join(variables.WEFT_DATA_DIR, "secret")),
    ]);
    expect(gunzipSync(readFileSync(file)).toString()).not.toContain("sk-kept");

    await chat.run("After the backup");
    const live = await chat.watch();
    expect((await weftCommand(["restore", file], variables)).output).toMatch(
      /^Restored 1 chat .*\nWhat the database held before is in .*$/,
    );
    await live.until("resync_required");
    expect((await chat.history()).messages).toEqual(kept);
    await chat.run("After the restore");

    const elsewhere = await freshInstallation(DATABASES.at(-1));
    expect((await weftCommand(["restore", file], elsewhere)).output).toContain(
      "the keys of keyed were not restored",
    );
    const without = await startServer(elsewhere);
    const moved = without.api;
    expect((await chat.through(moved).history()).messages).toEqual(kept);
    expect((await moved.ok("GET", "/api/providers")).providers).toContainEqual(
      expect.objectContaining({ name: "keyed", has_key: false }),
    );

    await without.stop("SIGTERM");
    expect((await weftCommand([], { ...elsewhere, PORT: "0", WEFT_SECRET: "a third" })).code).toBe(1);
    copyFileSync(join(variables.WEFT_DATA_DIR, "secret"), join(elsewhere.WEFT_DATA_DIR, "secret"));
    expect((await (await startServer(elsewhere)).api.ok("GET", "/api/providers")).providers).toContainEqual(
      expect.objectContaining({ name: "keyed", has_key: true }),
    );
  });
}

test("the API page's curl walk-through works as written", async ({ startServer }) => {
  const { url } = await startServer(await freshInstallation());
  const walkThrough = /## A walk-through[\s\S]*?(?=\n## )/.exec(readFileSync("docs/api.md", "utf8"))[0];
  const script = [...walkThrough.matchAll(/```sh\n([\s\S]*?)```/g)].map(([, code]) => code).join("\n");
  const { stdout: output } = await promisify(execFile)("bash", ["-eu", "-c", script], {
    env: { ...process.env, WEFT_URL: url, WEFT_TOKEN: TOKEN },
    encoding: "utf8",
    cwd: scratchFolder(),
    timeout: 60_000,
  });
  expect(output).toMatch(
    /"type":"approval_decision".*"decision":"allow"[\s\S]*This is what the file holds[\s\S]*the shuttle crosses the warp/,
  );
});

test("installed from its tarball, it runs a task with a tool call and serves the pages", async ({
  spawnServer,
  page,
}) => {
  test.slow();
  const folder = scratchFolder();
  execFileSync("npm", ["pack", "--ignore-scripts", "--pack-destination", folder], { stdio: "pipe" });
  const [tarball] = readdirSync(folder);
  const run = (program, ...args) => execFileSync(program, args, { cwd: folder, stdio: "pipe" });
  let bin = join(folder, "node_modules/.bin/weft");
  if (IS_THOROUGH) {
    writeFileSync(join(folder, "package.json"), "{}");
    run("npm", "install", "--ignore-scripts", "--prefer-offline", `./${tarball}`);
  } else {
    // The packed files run on the checkout's copies of the packages that they declare.
    run("tar", "xf", tarball);
    for (const name of Object.keys(JSON.parse(readFileSync("package.json", "utf8")).dependencies)) {
      const link = join(folder, "node_modules", name);
      mkdirSync(dirname(link), { recursive: true });
      symlinkSync(resolve("node_modules", name), link);
    }
    bin = join(folder, "package/bin/weft.mjs");
  }
  const server = await spawnServer({ WEFT_DATA_DIR: scratchFolder(), OPENAI_BASE_URL: "" }, bin);
  await signIn(page, server);
  await page.getByRole("button", { name: "Decide on a tool call" }).click();
  await page.getByRole("button", { name: "Approve" }).click();
  await expect(page.getByRole("figure", { name: "Code" })).toContainText("nothing is let fall");
  await page.getByRole("link", { name: "Settings" }).click();
  await expect(page.getByRole("heading", { name: "Providers" })).toBeVisible();
});
