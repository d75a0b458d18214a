import { unlessAborted } from "@/lib/common/abort";
import { Refused } from "@/lib/protocol/errors";
import type { Answer, NewTask } from "@/lib/protocol/requests";
import type { PendingApproval, WaitingPrompt } from "@/lib/protocol/resources";
import { answerApproval } from "@/lib/store/inbox";
import type { Transition } from "@/lib/store/instances/leases";
import {
  beginCompaction,
  requestStop,
  type Submitted,
  submitPrompt,
  takeBackPrompt,
} from "@/lib/store/prompts";
import { pendingApprovals } from "@/lib/store/sessions/list";
import { readSession, type SessionRow } from "@/lib/store/sessions/sessions";
import type { Services } from "../services";
import type { Providers } from "../settings/providers";
import { openWorkspace } from "../storage/workspaces";
import { placeFiles, readInput } from "./input";
import type { Supervisor } from "./supervisor";
import { firstWords } from "./titles";

/** The prompt is stored either way; this is only so that history shows it right after the reply. */
const START_WAIT_MS = 2000;

/** What people do to tasks. Each action is stored first, and then its owner is told, wherever it runs. */
export class Tasks {
  constructor(
    private readonly services: Services,
    private readonly providers: Providers,
    private readonly supervisor: Supervisor,
  ) {}

  async submit(rootId: string, task: NewTask): Promise<{ id: string; status: Submitted["status"] }> {
    const { db, config, instanceId, signals } = this.services;
    const session = await readSession(db, rootId);
    const input = readInput(rootId, task.input);
    if (input.hasImage) await this.requireImages(session);
    const id = task.id ?? crypto.randomUUID();
    const prompt = { ...input, id, whenBusy: task.when_busy, title: firstWords(input.input) };

    const removeFiles =
      input.files.length > 0 ? await placeFiles(await openWorkspace(config, session), input) : undefined;
    const submitted = await submitPrompt(db, rootId, prompt, instanceId).catch(async (error: unknown) => {
      await removeFiles?.();
      throw error;
    });
    if (submitted.status === "started") await this.begin(submitted);
    else if (submitted.status === "waiting") signals.send("session", rootId);
    else await removeFiles?.();
    return { id, status: submitted.status };
  }

  async compact(rootId: string): Promise<void> {
    await this.begin(await beginCompaction(this.services.db, rootId, this.services.instanceId));
  }

  /** The prompts that the Stop handed back, or `undefined` if there was nothing to stop. */
  async stop(rootId: string): Promise<WaitingPrompt[] | undefined> {
    const returned = await requestStop(this.services.db, rootId);
    if (returned) await this.supervisor.tellOwner(rootId);
    if (returned?.length) this.services.signals.send("session", rootId);
    return returned;
  }

  async answer(rootId: string, toolCallId: string, { decision, reason, remember }: Answer): Promise<void> {
    const verdict = { decision, by: "user", ...(reason?.trim() && { reason: reason.trim() }) } as const;
    await answerApproval(this.services.db, rootId, { toolCallId, verdict, remember });
    if (remember === "all") this.services.signals.send("all");
    await this.supervisor.tellOwner(rootId);
  }

  async takeBack(rootId: string, promptId: string): Promise<WaitingPrompt> {
    const prompt = await takeBackPrompt(this.services.db, rootId, promptId);
    this.services.signals.send("session", rootId);
    return prompt;
  }

  pendingApprovals(): Promise<PendingApproval[]> {
    return pendingApprovals(this.services.db);
  }

  private async begin(transition: Transition): Promise<void> {
    await unlessAborted(this.supervisor.follow(transition), AbortSignal.timeout(START_WAIT_MS));
  }

  private async requireImages(session: SessionRow): Promise<void> {
    if ((await this.providers.catalog()).describe(session).images) return;
    throw new Refused(
      400,
      "images_not_supported",
      `${session.model_id} doesn't take images. Remove the image, or choose a model that does.`,
    );
  }
}
