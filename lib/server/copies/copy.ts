import { existsSync } from "node:fs";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Threads } from "@/lib/checkpoints/threads";
import { catchUp, countOwnCommits, createBranch, listTips, type Repositories } from "@/lib/copies/commits";
import { copyFolder, inheritIgnoreRules } from "@/lib/copies/copy-folder";
import { type Errand, partsOf, sizeOf } from "@/lib/copies/duplicate";
import type { Routines } from "@/lib/copies/routines";
import { type CopyPlace, type CopyState, newsFileOf, readState } from "@/lib/copies/state";
import type { CopyOfChat } from "@/lib/copies/work";
import { Refused } from "@/lib/protocol/errors";
import { addToStore } from "@/lib/store/checkpoints";
import { type CopySummary, isAtWork, knownToChat, NO_COPY, noteCopy, readCopy } from "@/lib/store/copies";
import type { StoredCopy } from "@/lib/store/sessions/workspaces";
import { bytesWrittenBy, processTree } from "@/lib/tools/commands/proc";
import type { Workspace } from "@/lib/tools/files/workspace";
import { removeTree } from "@/lib/tools/sandbox/scratch";
import type { Services } from "../services";
import { checkpointFolder } from "../storage/workspaces";

const PROGRESS_EVERY_MS = 500;
const NAMED = 10;

export interface CopyParts {
  services: Services;
  threads: Threads<Routines>;
  /** Has room made for this copy to take that much, and calls `claim` before anyone else can have it. */
  reserve(bytes: number, claim: () => Promise<void>): Promise<void>;
  signal: AbortSignal;
}

/** One chat's copy, for whoever holds its lock. */
export class Copy {
  private readonly errand: Errand;

  constructor(
    private readonly parts: CopyParts,
    readonly stored: StoredCopy,
    readonly place: CopyPlace,
    /** As the people for whom this is done may reach it. */
    private readonly project: Workspace,
  ) {
    this.errand = { sandbox: parts.services.sandbox, secrets: project.secrets, signal: parts.signal };
  }

  get state(): CopyState {
    return readState(this.place);
  }

  async ofChat(): Promise<CopyOfChat & { hasCheckpoints: boolean }> {
    const { db, config } = this.parts.services;
    return { ...this.place, shared: checkpointFolder(config), ...(await knownToChat(db, this.stored.id)) };
  }

  async run<Name extends keyof Routines>(
    name: Name,
    input: Parameters<Routines[Name]>[1],
  ): Promise<ReturnType<Routines[Name]>> {
    return (await this.parts.threads.run(name, input, this.parts.signal)).result;
  }

  /** Makes or rebuilds it, unless it is there. */
  async provide(): Promise<void> {
    const { status } = this.state;
    if (status === "ready") return;
    try {
      const news = await (status === "none" ? this.make() : this.rebuild());
      if (news) await writeFile(newsFileOf(this.place), news);
    } catch (error) {
      if (this.state.status === "none") await removeTree(this.place.root);
      await this.note({ state: status, ...(status === "none" && NO_COPY), needs_survey: true });
      throw error;
    }
  }

  /** What the model should know about the last making or rebuilding, whoever caused that. It is given once. */
  async takeNews(): Promise<string | undefined> {
    const news = await readFile(newsFileOf(this.place), "utf8").catch(() => undefined);
    if (news) await rm(newsFileOf(this.place));
    return news;
  }

  /** Counts its work and its size anew, for the lists. */
  async survey(): Promise<CopySummary> {
    const { db } = this.parts.services;
    const { root, folder } = this.place;
    // Work that begins during the count raises the flag again.
    await noteCopy(db, this.stored.id, { needs_survey: await isAtWork(db, this.stored.id) });
    let summary = NO_COPY;
    if (existsSync(folder)) {
      const { status, unapplied, repositories, savedBytes } = await this.run("survey", await this.ofChat());
      // A crash may have left half a copy.
      if (status === "none") await removeTree(root);
      const [bytes, commits] = await Promise.all([
        existsSync(root) ? sizeOf(root, ["."], this.errand) : 0,
        countOwnCommits(this.repositoriesAt(repositories), this.errand),
      ]);
      summary = {
        state: status,
        bytes: bytes + savedBytes,
        copied_bytes: 0,
        unapplied_files: unapplied,
        own_commits: commits.count,
      };
    }
    const known = await readCopy(db, this.stored.id);
    if (Object.entries(summary).some(([key, value]) => Object(known)[key] !== value))
      await this.note(summary);
    return summary;
  }

  /** Gives back the room of all that can be made again. */
  async drop(): Promise<void> {
    const { own_commits } = await this.survey();
    const removed = await this.run("drop", { ...(await this.ofChat()), hasCommits: own_commits > 0 });
    for (const path of removed) await removeTree(join(this.place.root, path));
    await this.survey();
  }

  async hasStash(): Promise<boolean> {
    return (await countOwnCommits(await this.repositories(), this.errand)).hasStash;
  }

  /** Brings its repositories up to the project's commits, where they have none of their own. */
  async catchUp(): Promise<void> {
    const commits = await catchUp(await this.repositories(), this.errand);
    if (commits.length > 0) await this.run("noteInherited", { ...this.place, commits });
  }

  async branch(name: string): Promise<string[]> {
    const commits = await createBranch(
      await this.repositories(),
      { name, branched: this.state.branched },
      this.errand,
    );
    await this.run("noteBranched", { ...this.place, commits });
    await this.survey();
    return commits;
  }

  /** Stores what lists show of it, and tells the pages. */
  async note(changes: Parameters<typeof noteCopy>[2]): Promise<void> {
    const { db, signals } = this.parts.services;
    for (const id of await noteCopy(db, this.stored.id, changes)) signals.send("session", id);
  }

  private async make(): Promise<string | undefined> {
    const { project, place } = this;
    const { db, config } = this.parts.services;
    const parts = await partsOf(project.root, project.hidden);
    const [{ problem, repositories }, bytes] = await Promise.all([
      this.run("inspect", { root: project.root, hidden: project.hidden }),
      project.requireRoot().then(() => sizeOf(project.root, parts, this.errand)),
    ]);
    if (problem)
      throw new Refused(
        409,
        "copy_failed",
        `This chat can't have a copy of its project, so nothing was done. ${problem}`,
      );
    await removeTree(place.root);
    await mkdir(place.root, { recursive: true, mode: 0o700 });
    const leftOut = await this.copyIn({ parts, repositories }, bytes, 0);
    await inheritIgnoreRules(project, place.root);
    const inherited = await listTips(this.repositoriesAt(repositories), this.errand);
    await addToStore(db, await this.run("adopt", { ...place, shared: checkpointFolder(config), inherited }));
    await this.note({ state: "ready" });
    const news = [
      (await this.ofChat()).hasCheckpoints &&
        "This chat's copy was made anew, from the project as it is now. Read files again before you rely on them.",
      leftOut.length > 0 &&
        `The copy lacks ${leftOut.slice(0, NAMED).join(", ")}, which Weft can't read in the project.`,
    ];
    return news.filter(Boolean).join(" ") || undefined;
  }

  private async rebuild(): Promise<string> {
    const { project, place } = this;
    const kept = (await readCopy(this.parts.services.db, this.stored.id))?.bytes ?? 0;
    const { removed, wanted, repositories, savedBytes } = await this.run("listMissing", place);
    const bytes = wanted.length > 0 ? await sizeOf(project.root, wanted, this.errand) : 0;
    await this.copyIn({ parts: wanted, repositories }, bytes, kept + savedBytes, async () => {
      for (const path of removed) await removeTree(join(place.root, path));
      await this.run("restore", place);
    });
    await this.run("reopen", place);
    await this.note({ state: "ready" });
    return "This chat's copy was idle, so it was dropped and has now been rebuilt with all your changes. Its dependencies are the project's again: install them anew where they are missing, or if you had changed them.";
  }

  private async copyIn(
    what: { parts: string[]; repositories: string[] },
    bytes: number,
    furtherBytes: number,
    first?: () => Promise<void>,
  ): Promise<string[]> {
    const claimed = {
      state: "copying",
      bytes: bytes + furtherBytes,
      copied_bytes: 0,
      needs_survey: true,
    } as const;
    await this.parts.reserve(claimed.bytes, () => this.note(claimed));
    await first?.();
    let pid: number | undefined;
    let reporting = Promise.resolve();
    const report = (): void => {
      const copied_bytes = Math.min(bytes, pid ? bytesWrittenBy(processTree(pid)) : 0);
      if (copied_bytes > 0) reporting = reporting.then(() => this.note({ copied_bytes })).catch(() => {});
    };
    const onStart = (started: number): void => {
      pid = started;
    };
    const timer = setInterval(report, PROGRESS_EVERY_MS);
    try {
      return await copyFolder(
        { from: this.project, to: this.place.root, ...what },
        { ...this.errand, onStart },
      );
    } finally {
      clearInterval(timer);
      await reporting;
    }
  }

  private repositoriesAt(paths: string[]): Repositories {
    return { project: this.project, root: this.place.root, paths, inherited: this.state.inherited ?? [] };
  }

  private async repositories(): Promise<Repositories> {
    return this.repositoriesAt(
      this.state.status === "none" ? [] : (await this.run("survey", await this.ofChat())).repositories,
    );
  }
}
