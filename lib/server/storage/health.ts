import { statfs } from "node:fs/promises";
import { Refused } from "@/lib/protocol/errors";
import { renewInstance } from "@/lib/store/instances/leases";
import type { GroupCommit } from "@/lib/store/log/group-commit";
import type { Services } from "../services";

/** One more file of PostgreSQL's write-ahead log. */
const NEEDED_BYTES = 16 * 2 ** 20;

/** Throws unless a prompt could be stored now. It writes, because a database with a full disk still reads. */
export async function checkHealth({ config, db, instanceId }: Services, writer: GroupCommit): Promise<void> {
  const { bavail, bsize } = await statfs(config.WEFT_DATA_DIR);
  if (bavail * bsize < NEEDED_BYTES)
    throw new Refused(
      503,
      "disk_full",
      `The disk of the data folder has less than ${NEEDED_BYTES / 2 ** 20} MB free.`,
    );
  await renewInstance(db, instanceId);
  if (writer.isStalled)
    throw new Refused(
      503,
      "database_unavailable",
      "The database takes no writes, as when its disk is full. Tasks wait.",
    );
}
