import type { Planned } from "@/lib/copies/settling";
import type { FileDiff } from "@/lib/protocol/changes";
import type { CopyStatus, Transferred } from "@/lib/protocol/copies";
import { Refused } from "@/lib/protocol/errors";
import type { FilesTransferred } from "@/lib/protocol/messages";
import type { Apply, Unapply } from "@/lib/protocol/requests";
import { isBusy, noteCopy, readCopy } from "@/lib/store/copies";
import { taskInProgress } from "@/lib/store/directives/prompts";
import { type Root, readRoot } from "@/lib/store/directives/read-root";
import { beginPlanned } from "@/lib/store/directives/tasks";
import type { StoredCopy } from "@/lib/store/sessions/workspaces";
import type { Copies } from "../copies/copies";
import type { Copy } from "../copies/copy";
import type { Services } from "../services";
import type { Supervisor } from "../tasks/supervisor";
import type { ChatAtWork } from "./changes";
import { requireEnding } from "./ending";

type Transfer = Pick<FilesTransferred, "action" | "apply_id"> & { id: string; dryRun: boolean };

/** What passes between a chat's copy and its project. */
export class Transfers {
  constructor(
    private readonly services: Services,
    private readonly copies: Copies,
    private readonly supervisor: Supervisor,
  ) {}

  /** Looks at both folders anew, unless the copy is being made. */
  async status(chat: ChatAtWork): Promise<CopyStatus> {
    const stored = copyOf(chat);
    const known = await readCopy(this.services.db, stored.id);
    if (known?.state === "copying" && (await isBusy(this.services.db, stored.id)))
      return { copy: this.copies.infoOf(stored, known), behind_files: 0, apply_ids: [] };
    return this.withCopy(chat, async (copy) => ({
      copy: this.copies.infoOf(stored, await copy.survey()),
      behind_files: await copy.run("countBehind", copy.place),
      apply_ids: copy.state.applies.flatMap(({ id, isTakenBack }) => (isTakenBack ? [] : id)),
    }));
  }

  diff(chat: ChatAtWork, path: string): Promise<FileDiff> {
    return this.withCopy(chat, async (copy) => copy.run("diffOfWork", { ...(await copy.ofChat()), path }));
  }

  apply(chat: ChatAtWork, { paths, dry_run: dryRun = false }: Apply): Promise<Transferred> {
    const id = crypto.randomUUID();
    return this.transfer(chat, { id, action: "apply", apply_id: id, dryRun }, async (copy) => ({
      ...(await copy.run("planApply", { ...(await copy.ofChat()), id, dryRun, paths })),
      ...(dryRun && (await copy.hasStash()) && { has_stash: true as const }),
    }));
  }

  unapply(
    chat: ChatAtWork,
    { apply_id, force = false, dry_run: dryRun = false }: Unapply,
  ): Promise<Transferred> {
    const id = crypto.randomUUID();
    return this.transfer(chat, { id, action: "unapply", apply_id, dryRun }, async (copy) => {
      // The work must have a copy to go back to.
      const { status, applies } = copy.state;
      if (status === "none" && applies.some((apply) => apply.id === apply_id)) await copy.provide();
      return copy.run("planUnapply", { ...copy.place, id, dryRun, applyId: apply_id, force });
    });
  }

  update(chat: ChatAtWork): Promise<Transferred> {
    const id = crypto.randomUUID();
    return this.transfer(chat, { id, action: "update", dryRun: false }, async (copy) => {
      if (copy.state.status === "dropped") await copy.provide();
      return copy.run("planUpdate", { ...copy.place, id, dryRun: false });
    });
  }

  branch(chat: ChatAtWork, name: string): Promise<{ name: string; commits: string[] }> {
    return this.withCopy(chat, (copy) =>
      this.copies.holdProject(copy.stored, async () => ({ name, commits: await copy.branch(name) })),
    );
  }

  private withCopy<T>(chat: ChatAtWork, work: (copy: Copy) => Promise<T>): Promise<T> {
    return this.copies.hold(copyOf(chat), { workspace: chat.workspace }, work);
  }

  private async transfer(
    chat: ChatAtWork,
    transfer: Transfer,
    plan: (copy: Copy) => Promise<Planned>,
  ): Promise<Transferred> {
    const { db } = this.services;
    const stored = copyOf(chat);
    if (transfer.dryRun) return this.withCopy(chat, async (copy) => replyOf(await plan(copy), null));
    const refusal = (): Refused =>
      taskInProgress("Stop it, or wait until every version of the chat is idle.");
    // A task that is making the copy has its lock, and this shouldn't wait for that only to be refused.
    if ((await readCopy(db, stored.id))?.state === "copying" && (await isBusy(db, stored.id)))
      throw refusal();
    return this.withCopy(chat, async (copy) => {
      const reply = await this.copies.holdProject(stored, async () => {
        const idle = await readRoot(db, chat.id);
        if (idle.log.state !== "idle" || (await isBusy(db, stored.id))) throw refusal();
        const planned = await plan(copy);
        if (planned.isPlanned) await this.carryOut(idle, transfer);
        if (transfer.action === "update") await copy.catchUp();
        return replyOf(planned, (planned.isPlanned && transfer.apply_id) || null);
      });
      await copy.note({ used_at: new Date() });
      // The files are written, so a count that fails must not make this look as if they weren't.
      await copy.survey().catch(() => {});
      return reply;
    });
  }

  private async carryOut(idle: Root, { id, action, apply_id }: Transfer): Promise<void> {
    const { db, instanceId } = this.services;
    const { root_id, head } = idle.log;
    await noteCopy(db, idle.session.workspace.id, { needs_survey: true });
    const directive = { type: "transfer", key: id, status: "waiting", body: { action, apply_id } } as const;
    await this.supervisor.begin(await beginPlanned(db, idle, directive, instanceId), "ended");
    const ending = await requireEnding<FilesTransferred>(db, root_id, { id, after: head });
    if (ending.error)
      throw new Refused(409, ending.conflicts ? "conflict" : "restore_failed", ending.error, {
        paths: ending.conflicts,
      });
  }
}

function copyOf({ stored }: ChatAtWork): StoredCopy {
  if (stored.source === "copy") return stored;
  throw new Refused(
    409,
    "not_a_copy",
    "This chat works in its folder itself, so its changes are there already.",
  );
}

function replyOf({ isPlanned: _, ...planned }: Planned, apply_id: string | null): Transferred {
  return { apply_id, ...planned };
}
