import { execFile } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { lstat, mkdir, realpath, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join, relative, sep } from "node:path";
import { promisify } from "node:util";
import type { NamedUser } from "@/lib/protocol/messages";
import { inFolder } from "../files/folders";
import { isInside } from "../files/workspace";
import type { Mount } from "./mounts";

const run = promisify(execFile);

/** The home folder that one workspace's sandboxed commands keep their caches in. Each member has their own. */
export class SandboxHome {
  readonly folder: string;
  readonly gitConfig: string;
  private readonly base: string;

  constructor(
    homes: string,
    workspaceRoot: string,
    private readonly member?: NamedUser,
  ) {
    this.base = join(homes, createHash("sha256").update(workspaceRoot).digest("hex").slice(0, 32));
    this.folder = join(this.base, member?.id ?? "", "home");
    this.gitConfig = join(this.base, member?.id ?? "", "gitconfig");
  }

  /** `at` is its path in the sandbox. An earlier command may have put a link where something is to be mounted. */
  async prepare(at: string, mounts: Mount[]): Promise<void> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    const home = await realpath(this.folder);
    for (const mount of mounts.filter((other) => other.at !== at && isInside(other.at, at))) {
      let path = home;
      for (const name of relative(at, mount.at).split(sep)) {
        path = join(path, name);
        const stats = await lstat(path).catch(() => undefined);
        if (stats?.isSymbolicLink())
          await inFolder(dirname(path), (pinned) => rm(join(pinned, name), { force: true }));
        if (!stats?.isDirectory()) break;
      }
    }
  }

  /** A member commits under their own name. Anyone else gets the name and email, and nothing else, of the server's global git config. */
  async passOnGitIdentity(gitDir: string | undefined): Promise<void> {
    const { member } = this;
    const identity = member
      ? { name: member.name, email: `${member.id}@weft.invalid` }
      : await globalIdentity(gitDir);
    const settings = Object.entries(identity).map(
      ([key, value]) => `\t${key} = "${value.replace(/["\\]/g, "\\$&")}"\n`,
    );
    const draft = `${this.gitConfig}.${randomUUID()}`;
    await writeFile(draft, `[include]\n\tpath = /etc/gitconfig\n[user]\n${settings.join("")}`);
    await rename(draft, this.gitConfig);
  }

  async remove(): Promise<void> {
    // Go makes its module cache read-only.
    await run("chmod", ["-R", "u+rwX", this.base]).catch(() => {});
    await rm(this.base, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function globalIdentity(gitDir: string | undefined): Promise<Record<string, string>> {
  // `includeIf` needs to know the repository, whose files are the agent's, so this git is confined too.
  const confined = ["--ro-bind", "/", "/", "--dev", "/dev", "--unshare-all", "--chdir", "/"];
  const git = ["git", ...(gitDir ? [`--git-dir=${gitDir}`] : [])];
  const query = ["config", "--null", "--show-scope", "--get-regexp", "^user\\.(name|email)$"];
  const { stdout } = await run("bwrap", [...confined, ...git, ...query], { timeout: 5000 }).catch(() => ({
    stdout: "",
  }));
  return Object.fromEntries(
    [...stdout.matchAll(/global\0user\.(\w+)\n([^\0\n]*)\0/g)].map(([, key, value]) => [key, value]),
  );
}
