import { CodedError } from "@/lib/engine/coded-error";
import type { OmniMessage } from "@/lib/protocol/messages";
import { speakersAfter } from "@/lib/protocol/speakers";
import type { HeldLog } from "@/lib/store/log/held-log";
import type { Person } from "@/lib/store/people/users";
import { notGranted, type Workspace } from "@/lib/tools/files/workspace";
import type { Confinement } from "@/lib/tools/tool";
import { confinementOf } from "../people/limits";
import type { Configuration } from "../settings/configuration";

/**
 * Whom a task works for: the chat's owner, and everyone whose words it has read. It may do only
 * what all of them may, as that stands now, so nobody borrows a colleague's rights.
 */
export class TaskPeople {
  /** Until the task's first entries are in the log, that still has the speakers of the task before. */
  private opening: string[] | undefined;

  constructor(
    private readonly configuration: Configuration,
    private readonly ownerId: string,
    private readonly log: HeldLog,
    opening: OmniMessage[] | undefined,
  ) {
    this.opening = opening?.reduce(speakersAfter, []);
  }

  followLog(): void {
    this.opening = undefined;
  }

  /** Whoever started the task is first. */
  get ids(): string[] {
    return [...new Set([...(this.opening ?? this.log.speakers), this.ownerId])];
  }

  /** The task's requests count against this person's budget. */
  get starterId(): string {
    return this.ids[0] ?? this.ownerId;
  }

  get all(): Person[] {
    return this.ids.flatMap((id) => this.configuration.latest.people.get(id) ?? []);
  }

  get confinement(): Confinement | undefined {
    return confinementOf(this.all);
  }

  /** Why the task may not go on, as people's rights stand now. */
  whyNotPermitted(workspace: Workspace): CodedError | undefined {
    const disabled = this.all.find((person) => person.disabled);
    if (disabled)
      return new CodedError("account_disabled", `Stopped, because ${disabled.name}'s account was disabled.`);
    return workspace.isGranted(workspace.root)
      ? undefined
      : new CodedError("folder_not_granted", notGranted().message);
  }
}
