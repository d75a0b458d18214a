import { onAbort } from "@/lib/common/abort";
import { KeyedLock } from "@/lib/common/keyed-lock";
import { repeat } from "@/lib/common/repeat";
import { readConfigurationVersion } from "@/lib/store/configuration/snapshot";
import type { Services } from "../services";
import type { Outlet } from "./outlet";

const POLL_MS = 1500;

interface Guarded {
  isStillAllowed(): Promise<boolean>;
  /** The version at which it was last found to be allowed. */
  checkedAt?: number;
}

/** Ends the streams of those who have lost access. Whatever takes access away raises the configuration's version. */
export class Revocations {
  private readonly open = new Map<Outlet, Guarded>();
  private readonly rounds = new KeyedLock();

  constructor(private readonly services: Services) {
    services.signals.listen((topic) => {
      if (topic === "revoked" || topic === "all") void this.check();
    });
  }

  guard(outlet: Outlet, isStillAllowed: Guarded["isStillAllowed"]): void {
    this.open.set(outlet, { isStillAllowed });
    onAbort(outlet.closed, () => this.open.delete(outlet));
  }

  /** The slow poll behind the signals. */
  async poll(closed: AbortSignal): Promise<void> {
    await repeat({ everyMs: POLL_MS, until: closed }, () => this.check());
    for (const outlet of this.open.keys()) outlet.close();
  }

  /** One stream after another, so that other statements get their turn. What fails is left to the next round. */
  private check(): Promise<void> {
    const round = async (): Promise<void> => {
      if (this.open.size === 0) return;
      const version = await readConfigurationVersion(this.services.db);
      for (const [outlet, guarded] of [...this.open]) {
        if (guarded.checkedAt === version) continue;
        if (await guarded.isStillAllowed()) guarded.checkedAt = version;
        else outlet.close();
      }
    };
    return this.rounds.hold("", round).catch(() => {});
  }
}
