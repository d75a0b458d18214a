import { statfs } from "node:fs/promises";
import { Refused } from "@/lib/protocol/errors";
import type { GroupCommit } from "@/lib/store/log/group-commit";
import type { Services } from "../services";

/** One more file of PostgreSQL's write-ahead log. */
const NEEDED_BYTES = 16 * 2 ** 20;

/** Throws unless a prompt could be stored now. A full disk still lets the database read. */
export async function checkHealth({ config, connection }: Services, writer: GroupCommit): Promise<void> {
  const { bavail, bsize } = await statfs(config.WEFT_DATA_DIR);
  if (bavail * bsize < NEEDED_BYTES)
    throw new Refused(
      503,
      "disk_full",
      `The disk of the data folder has less than ${NEEDED_BYTES / 2 ** 20} MB free.`,
    );
  await connection.sql`select 1`;
  if (writer.isStalled)
    throw new Refused(
      503,
      "database_unavailable",
      "The database takes no writes, as when its disk is full. Tasks wait.",
    );
}
