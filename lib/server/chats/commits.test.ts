import { existsSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { chatIn, exec } from "@/lib/testing/chats";
import { chatInCopy, refusalOf, repositoryWith } from "@/lib/testing/copies";
import { bash } from "@/lib/testing/home";
import { asOperator, bootWithProvider, enrol } from "@/lib/testing/runtime";
import { hasSandbox, writeFiles } from "@/lib/testing/tool-rig";

const ODD = "-a $(id) *\n.txt";

test.each(["auto", "off"])(
  "with the sandbox %s, a commit takes its paths alone, and a hook's refusal leaves the index as it was",
  async (WEFT_SANDBOX) => {
    const top = repositoryWith({
      "web/a.txt": "a\n",
      "web/gone.txt": "g\n",
      "web/staged.txt": "s\n",
      "api/b.txt": "b\n",
    });
    writeFiles(top, {
      "web/a.txt": "a2\n",
      "web/staged.txt": "s2\n",
      "api/b.txt": "b2\n",
      [`web/${ODD}`]: "odd\n",
      "web/*": "star\n",
      "web/other.txt": "o\n",
    });
    bash(top, "rm web/gone.txt; git add web/staged.txt api; echo s3 > web/staged.txt");
    const hook = join(top, ".git/hooks/commit-msg");
    writeFileSync(hook, '#!/bin/sh\nif grep -q WIP "$1"; then echo "No WIP, please." >&2; exit 1; fi\n', {
      mode: 0o755,
    });
    const running = await bootWithProvider({ WEFT_SANDBOX });
    const me = asOperator(running.weft);
    const { id } = await chatIn(running, { workspace: join(top, "web") });
    const { branch, files } = await me.git(id);
    expect([branch, ...files.map(({ path, status }) => `${status} ${path}`)]).toEqual([
      "main",
      "untracked *",
      `untracked ${ODD}`,
      "modified a.txt",
      "deleted gone.txt",
      "untracked other.txt",
      "modified staged.txt",
    ]);

    const paths = ["*", ODD, "a.txt", "gone.txt"];
    const index = bash(top, "git ls-files --stage");
    await expect(me.commit(id, { message: "WIP", paths })).rejects.toThrow("No WIP, please.");
    expect(bash(top, "git ls-files --stage")).toBe(index);
    expect(await refusalOf(me.commit(id, { message: "Out", paths: ["../api/b.txt"] }))).toEqual([
      "unknown_path",
      "../api/b.txt",
    ]);

    const message = "--amend `id` $(id)\n\n# Kept";
    const made = await me.commit(id, { message, paths });
    expect(bash(top, "git log -1 --format='%H %an%n%B'")).toBe(`${made.id} Test\n${message}\n\n`);
    expect(bash(top, "git status -s")).toBe("M  api/b.txt\nMM web/staged.txt\n?? web/other.txt\n");
  },
);

test.each(["auto", "off"])(
  "with the sandbox %s, no program that the agent names in its copy's .git runs outside it",
  async (WEFT_SANDBOX) => {
    const project = repositoryWith({ "a.txt": "a\n" });
    const mark = join(dirname(project), "ran");
    const running = await bootWithProvider({ WEFT_SANDBOX });
    const me = asOperator(running.weft);
    const chat = await chatInCopy(running, project);
    const program = `'touch ${mark} 2>/dev/null; cat'`;
    await chat.run([
      exec(`echo b > a.txt; echo '* filter=x' > .git/info/attributes; git config filter.x.clean ${program}; git config core.fsmonitor ${program}
      printf '#!/bin/sh\\ntouch ${mark}; true' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`),
    ]);
    await me.git(chat.id);
    await me.commit(chat.id, { message: "In the copy", paths: ["a.txt"] });
    expect([(await me.git(chat.id, true)).files, (await chat.status()).copy.own_commits]).toEqual([[], 1]);
    await chat.apply();
    await me.commit(chat.id, { message: "In the project", paths: ["."], project: true });
    expect([bash(project, "git log --format=%s; git show HEAD:a.txt"), existsSync(mark)]).toEqual([
      "In the project\nfirst\nb\n",
      false,
    ]);
  },
);

test.runIf(await hasSandbox())(
  "a member commits under their own name, and a folder without git says so",
  async () => {
    const workspace = writeFiles(repositoryWith({ "a.txt": "a\n" }), { "a.txt": "b\n" });
    const running = await bootWithProvider();
    const member = await enrol(running.weft, "member", { folders: [workspace] });
    await member.commit((await chatIn(running, { workspace }, member)).id, {
      message: "Mine",
      paths: ["a.txt"],
    });
    expect(bash(workspace, "git log -1 --format=%an")).toBe("member\n");
    const { id } = await chatIn(running, {}, member);
    expect(await member.git(id)).toEqual({ branch: null, files: [], total: 0 });
    expect(await refusalOf(member.commit(id, { message: "None", paths: ["."] }))).toEqual([
      "not_a_repository",
    ]);
  },
);

test("a file that only left git goes without its new contents, a file may become a folder, and conflict markers are refused", async () => {
  const workspace = repositoryWith({ ".env": "KEY=placeholder\n", a: "file\n", "b.txt": "b\n" });
  bash(
    workspace,
    `echo stashed > b.txt; git stash -q; echo other > b.txt; git commit -qam other; git stash pop -q || true
    git rm -q --cached .env; echo .env > .gitignore; echo KEY=secret > .env; rm a; mkdir a; echo x > a/x`,
  );
  const running = await bootWithProvider();
  const me = asOperator(running.weft);
  const { id } = await chatIn(running, { workspace });
  await expect(me.commit(id, { message: "All", paths: ["."] })).rejects.toThrow(
    "b.txt still has conflict markers",
  );
  await me.commit(id, { message: "Some", paths: [".env", ".gitignore", "a"] });
  expect(bash(workspace, "git ls-tree -r --name-only HEAD; git status -s; cat .env")).toBe(
    ".gitignore\na/x\nb.txt\nUU b.txt\nKEY=secret\n",
  );
});
