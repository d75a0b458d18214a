import { Refused } from "@/lib/protocol/errors";
import { renewInstance } from "@/lib/store/instances/leases";
import type { GroupCommit } from "@/lib/store/log/group-commit";
import { FULL_BELOW } from "@/lib/tools/commands/disk";
import type { Services } from "../services";

/** Throws unless a prompt could be stored now. It writes, because a database with a full disk still reads. */
export async function checkHealth(
  { config, disk, db, instanceId }: Services,
  writer: GroupCommit,
): Promise<void> {
  await disk.balance().catch(() => {});
  if ((await disk.room()).free < FULL_BELOW)
    throw new Refused(
      503,
      "disk_full",
      `The disk of the data folder has less than ${FULL_BELOW / 2 ** 20} MB free.`,
    );
  await renewInstance(db, instanceId, config.WEFT_LEASE_SECONDS);
  if (writer.isStalled)
    throw new Refused(
      503,
      "database_unavailable",
      "The database takes no writes, as when its disk is full. Tasks wait.",
    );
}
