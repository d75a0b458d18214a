import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { bash, homeWith } from "@/lib/testing/home";
import { findProgram, lacks, scratchFolder } from "@/lib/testing/machine";
import { hasSandbox, shell, writeFiles } from "@/lib/testing/tool-rig";
import { snapshot } from "@/lib/testing/trees";
import { withoutSecrets } from "./package-settings";

const isAvailable = await hasSandbox();
const failure = (why) => ({ status: "failed", output: expect.stringContaining(why) });

describe.runIf(isAvailable)("around the workspace", () => {
  test.each(["app", "code/app", ".config/app", "below /tmp"])(
    "a move out of %s fails, and says why",
    async (place) => {
      const home = homeWith({ "Documents/a": "" });
      const root = join(place === "below /tmp" ? scratchFolder() : home, place.replace("below /", ""));
      const exec = await shell(true, { root: writeFiles(root, { "report.txt": "words" }) });
      expect(await exec("mkdir -p ../archive && mv report.txt ../archive/")).toEqual(
        failure("Outside the workspace"),
      );
      for (const target of [`${home}/Documents/`, "~/Documents/"])
        expect(await exec(`mv report.txt ${target}`)).toEqual(failure("~ is the sandbox's home"));
      expect(readFileSync(join(root, "report.txt"), "utf8")).toBe("words");
    },
  );

  test("what goes into the sandbox's home says so, but a tool's cache doesn't, and ~ still leads to the workspace", async () => {
    const exec = await shell(true, { root: writeFiles(join(homeWith(), "code/app"), { a: "a", b: "b" }) });
    for (const [cmd, named] of [
      ["mkdir -p ~/Documents/x && mv a ~/Documents/x", "~/Documents/x/a"],
      [`node -e "fs.writeFileSync(os.homedir() + '/.bashrc', '')"`, "~/.bashrc"],
      ["mkdir ~/.cache && cp b ~/.cache", "~/.cache/b"],
    ])
      expect((await exec(cmd)).output).toMatch(new RegExp(`${named}.* in the sandbox's home`));
    expect(await exec(`cd; touch .cache/tool; cat code/app/b`)).toEqual({ status: "completed", output: "b" });
  });

  test("/tmp and /dev/shm last for their chat alone, and read_file reaches /tmp and nothing through it", async () => {
    const root = writeFiles(join(homeWith({ secret: "hush" }), "app"), { a: "kept\n" });
    const [exec, other] = [await shell(true, { root }), await shell(true, { root })];
    await exec(`cp a /tmp/a.bak; cp a /dev/shm; ln -s ${process.env.HOME}/secret /tmp/link`);
    expect((await exec("cat /tmp/a.bak /dev/shm/a")).output).toBe("kept\nkept\n");
    const read = (rig, file_path) => rig.run("read_file", { file_path });
    expect([
      (await read(exec, "/tmp/a.bak")).output,
      await read(exec, "/tmp/link"),
      await read(other, "/tmp/a.bak"),
      (await other("cat /tmp/a.bak")).status,
    ]).toEqual(["1\tkept\n", failure("leads outside"), failure("no file"), "failed"]);
  });

  test("a command that overfills /tmp is stopped, and deleting works afterwards", async () => {
    const exec = await shell(true);
    await exec("fallocate -l 1000M /tmp/first");
    expect(await exec("while :; do head -c 8M /dev/zero; sleep 0.02; done > /tmp/endless")).toEqual(
      failure("/tmp is full: it may hold 1024 MB. So the command was stopped. The unfinished /tmp/endless"),
    );
    expect(await exec("fallocate -l 1G /tmp/second")).toEqual(failure("/tmp is full"));
    expect(await exec("rm /tmp/first /tmp/second; test ! -e /tmp/endless")).toEqual({
      status: "completed",
      output: "",
    });
  });

  test("a move to /tmp says whose that is, and a full /tmp takes no moved file", async () => {
    const exec = await shell(true, { root: join(homeWith({ "app/report.txt": "" }), "app") });
    expect((await exec("mv report.txt /tmp/")).output).toContain("This /tmp is the chat's own");
    await exec("fallocate -l 1000M /tmp/first; echo kept > log");
    expect(
      await exec("mv log /tmp/log; while :; do head -c 8M /dev/zero; sleep 0.02; done >> /tmp/log"),
    ).toEqual(failure("/tmp is full"));
    expect((await exec("head -1 /tmp/log; rm /tmp/first /tmp/log")).output).toBe("kept\n");
  });

  test("a command that only reads reaches no socket and no pipe, and one that was approved does", async () => {
    const root = join(homeWith({ "app/node_modules/x/a": "" }), "app");
    const exec = await shell(true, { root });
    let reached = 0;
    for (const path of ["db.sock", "node_modules/x/db.sock"]) {
      const server = createServer((socket) => socket.end(`reached ${++reached}`)).listen(join(root, path));
      onTestFinished(() => void server.close());
      await once(server, "listening");
      const cmd = `node -e "net.connect('${path}').pipe(process.stdout)"`;
      expect(await exec(cmd, { access: "read" })).toEqual(failure("can use no Unix socket"));
      expect((await exec(cmd)).output).toBe(`reached ${reached}`);
    }
    bash(root, "mkfifo control");
    expect(await exec("echo quit 1<> control", { access: "read" })).toEqual(failure("sockets and pipes"));
    expect([
      reached,
      await exec(`node -p "child_process.execSync('echo child') + ''"`, { access: "read" }),
    ]).toEqual([2, { status: "completed", output: "child\n\n" }]);
  });
});

describe.runIf(isAvailable)("git", () => {
  /** The branch `other` changes a file on either side of `sub`, and `inner` only one inside it. */
  function repository(files = {}) {
    const home = homeWith({ "code/app/top.txt": "top\n", "code/app/sub/a.txt": "a\n", ...files });
    const top = join(home, "code/app");
    bash(
      top,
      `git init -qb main; echo 'deep\n.env\nran' > .git/info/exclude; git add .; git -c commit.gpgsign=false commit -qm First
      git checkout -qb other; echo 2 >> top.txt; echo 2 >> sub/a.txt; git -c commit.gpgsign=false commit -qam Other
      git checkout -qb inner main; echo 3 >> sub/a.txt; git -c commit.gpgsign=false commit -qam Inner; git checkout -q main`,
    );
    return { home, top };
  }

  test.each(["code/app", "code", "code/app/sub", "second"])(
    "a chat in %s can't drop the person's other worktrees, and can prune one that is gone",
    async (place) => {
      const { home, top } = repository();
      bash(top, "for tree in first second gone; do git worktree add -q ~/$tree; done; rm -r ~/gone");
      bash(join(home, "first"), "echo staged > s; git add s");
      const exec = await shell(true, { root: join(home, place) });
      await exec(
        `cd app; git worktree prune; git -c gc.worktreePruneExpire=now gc -q --prune=now; git worktree remove -ff ${home}/first`,
      );
      expect(bash(join(home, "first"), "git show :s; git status -s")).toBe("staged\nA  s\n");
      if (place === "code/app") expect(existsSync(join(top, ".git/worktrees/gone"))).toBe(false);
    },
  );

  test("from a subfolder, what would change files outside it does nothing at all", async () => {
    const { home, top } = repository();
    bash(
      top,
      "echo s >> top.txt; git stash -q; git config alias.co checkout; echo mine >> sub/a.txt; echo mine > new",
    );
    const exec = await shell(true, { root: join(top, "sub") });
    const state = () => [
      bash(top, "git status -sb; git stash list; git for-each-ref"),
      Object.entries(snapshot(top)).filter(([path]) => !path.startsWith(".git")),
    ];
    const refuses = async (cmds) => {
      const before = state();
      for (const cmd of cmds) expect([cmd, await exec(cmd)]).toEqual([cmd, failure("did not run")]);
      expect(state()).toEqual(before);
    };
    await refuses([
      "git checkout -f other",
      "git switch -c new other",
      "git checkout -qb new other",
      "git diff HEAD other | git -C .. apply",
      "git co other",
      `${findProgram("git")} -C .. checkout other`,
      "git reset --hard other",
      "git merge other",
      "git cherry-pick other",
      "git rebase other",
      `git pull ${home}/code/app other`,
      "git stash pop",
      "git stash -u",
      "git checkout other -- :/",
      "git restore -s other ..",
      "git rm ../top.txt",
      "git mv a.txt ..",
      "cd .. && git clean -fd",
    ]);
    bash(top, "echo mine >> top.txt");
    await refuses(["git stash", "git reset --hard", "git checkout -f", "git checkout ../top.txt"]);
  });

  test("from a subfolder, what stays inside it works", async () => {
    const { top } = repository();
    const exec = await shell(true, { root: join(top, "sub") });
    for (const cmd of [
      "echo x >> a.txt; git stash -q; git stash pop -q; git checkout -q -- a.txt",
      "git checkout -q inner; git switch -q -; git checkout -qb work",
      "git merge -q inner; git reset -q --hard HEAD^; git cherry-pick inner",
      "git mv a.txt b.txt; git restore --staged :/; git restore .; git clean -qf b.txt; git rebase -q main",
      "git init -q /tmp/own; git -C /tmp/own checkout -q --orphan x",
    ])
      expect([cmd, await exec(`set -e; ${cmd}`)]).toMatchObject([cmd, { status: "completed" }]);
    expect(bash(top, "git status -sb; git log --format=%s; cat sub/a.txt")).toBe(
      "## work\nInner\nFirst\na\n3\n",
    );
  });

  test("the person's settings hold, also through includes, but no credential and no program", async () => {
    const { home, top } = repository({
      ".gitconfig": `[user]\nname = Test\nemail = home@example.com\n[includeIf "gitdir:~/code/"]\npath = work.inc
        [core]\nfsmonitor = "touch ran; :"\nhooksPath = ~/hooks\n[alias]\nst = status -s\nrun = !touch ran
        [credential]\nhelper = !echo hush\n[url "https://hush@example.com/"]\ninsteadOf = x:\n[http]\nextraHeader = hush
        [filter "crypt"]\nclean = touch ran`,
      "work.inc": "[user]\nemail = work@example.com\n[core]\nexcludesFile = ~/ignored",
      ignored: ".env.local\n",
      ".config/git/attributes": "*.key filter=crypt\n",
    });
    bash(top, "rm -f ran; echo KEY=1 > .env.local; echo new > new");
    const exec = await shell(true, { root: top });
    expect((await exec.run("search_files", { pattern: "KEY=1" })).output).toBe("No matches.");
    expect(
      (await exec("git add -A; git commit -qm Second; git st; git show --format=%ae --name-only")).output,
    ).toBe("work@example.com\n\nnew\n");
    expect((await exec("git run; git config --list; cat /run/weft/git/*")).output).not.toContain("hush");
    expect(await exec("echo plain > a.key; git add a.key")).toEqual(failure("needs a filter"));
    expect([existsSync(join(top, "ran")), existsSync(join(home, "ran"))]).toEqual([false, false]);
  });

  test.each(["openpgp", "ssh"])(
    "a commit that is to be signed with %s is never made unsigned in silence",
    async (format) => {
      const { top } = repository();
      bash(top, `git config --global commit.gpgsign true; git config --global gpg.format ${format}`);
      const exec = await shell(true, { root: top });
      expect(await exec("git commit --allow-empty -m Second")).toEqual(failure("signs their commits"));
      expect(bash(top, "git log --format=%s")).toBe("First\n");
      expect((await exec("git commit -q --allow-empty --no-gpg-sign -m Second")).output).toContain(
        "unsigned",
      );
    },
  );

  test.skipIf(lacks("git-lfs", findProgram("git-lfs")))(
    "an LFS file is committed as a pointer, and shows in a status that only reads",
    async () => {
      const { top } = repository();
      bash(top, "git lfs install --skip-repo; git lfs track '*.bin'; head -c 5000 /dev/zero > a.bin");
      const exec = await shell(true, { root: top });
      await exec("git add -A; git commit -qm Second");
      expect(bash(top, "git show HEAD:a.bin")).toContain("size 5000");
      bash(top, "head -c 5000 /dev/urandom > a.bin");
      expect(await exec("git status -s", { access: "read" })).toEqual({
        status: "completed",
        output: " M a.bin\n",
      });
    },
  );
});

describe("package managers' settings", () => {
  test.runIf(isAvailable)(
    "npm has the person's registries, a cache that it can write, and no token",
    async () => {
      const home = homeWith({
        ".npmrc":
          "\ufeffregistry=https://me:hush@npm.example.com/\r\n@acme:registry=https://acme.example.com/\r\n//acme.example.com/:_authToken=hush\r\ncache=/var/elsewhere\r\n",
      });
      vi.stubEnv("PIP_INDEX_URL", "https://me:hush@pypi.example.com/simple");
      const exec = await shell(true, { root: writeFiles(join(home, "app"), { a: "" }) });
      expect((await exec("npm config get registry @acme:registry cache; echo $PIP_INDEX_URL")).output).toBe(
        "registry=https://npm.example.com/\n@acme:registry=https://acme.example.com/\ncache=/sandbox-home/.npm\nhttps://pypi.example.com/simple\n",
      );
      expect((await exec("cat ~/.npmrc; env")).output).not.toContain("hush");
    },
  );

  test.each([
    ["_auth=hush\n; _password=hush\nstrict-ssl=false", "strict-ssl=false"],
    ['registry "https://a.example"\n"//a.example/:_authToken" "hush"', 'registry "https://a.example"'],
    [
      "npmScopes:\n  a:\n    npmAuthToken: >\n      hush\n    npmRegistryServer: x",
      "npmScopes:\n  a:\n    npmRegistryServer: x",
    ],
    [
      '[install.scopes]\na = { token = "hush", url = "u" } # hush',
      '[install.scopes]\na = { token = "", url = "u" }',
    ],
    ['[registries.a]\ntoken = """\nhush\n"""\nindex = "i"', '[registries.a]\nindex = "i"'],
    [
      "[global]\nindex-url = https://me:hush@a.example/simple",
      "[global]\nindex-url = https://a.example/simple",
    ],
    [
      "channels:\n  - https://a.example/t/hush/main\npkgs_dirs:\n  - /x",
      "channels:\n  - https://a.example/main",
    ],
    ['---\nBUNDLE_GEMS__EXAMPLE__COM: "me:hush"\nBUNDLE_JOBS: "4"', '---\nBUNDLE_JOBS: "4"'],
    ["GOPROXY=https://a.example\nGOMODCACHE=/x", "GOPROXY=https://a.example"],
    [
      "<settings><servers><server><password>hush</password></server></servers><!-- hush --><mirrors>m</mirrors><proxy><password>hush</password></proxy></settings>",
      "<settings><mirrors>m</mirrors><proxy></proxy></settings>",
    ],
  ])("%j is passed on without its secrets", (text, passed) => {
    expect(withoutSecrets(text, { isXml: text.startsWith("<") })).toBe(passed);
  });
});

test.each([
  ["registry=https://npm.fury.io/SECRET/acme/", "registry=https://npm.fury.io/acme/"],
  ["registry=https://npm.fury.io/acme/", "registry=https://npm.fury.io/acme/"],
  ["index-url = https://dl.cloudsmith.io/SECRET/a/b/", "index-url = https://dl.cloudsmith.io/a/b/"],
  ["registry=https://example.com/npm/?token=SECRET", "registry=https://example.com/npm/"],
  [
    'monkey = { index = "https://example.com", token = "SECRET" }',
    'monkey = { index = "https://example.com", token = "" }',
  ],
  [
    "npmScopes:\n  keystone:\n    npmAuthToken: SECRET\n    npmRegistryServer: https://example.com",
    "npmScopes:\n  keystone:\n    npmRegistryServer: https://example.com",
  ],
])("a registry is passed on whatever its name, without a token in its address: %j", (text, passed) => {
  expect(withoutSecrets(text, { isXml: false })).toBe(passed);
});
