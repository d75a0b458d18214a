import type { Db } from "@/db/connection";
import { Refused } from "@/lib/protocol/errors";
import type { FileEdited, FilesReversed, FilesTransferred } from "@/lib/protocol/messages";
import { readEnding } from "@/lib/store/log/read";

/** How an undo, an edit or a transfer ended, once its runner has. Only a server that is stopping leaves no message. */
export async function requireEnding<Ending extends FilesReversed | FileEdited | FilesTransferred>(
  db: Db,
  rootId: string,
  which: { id: string; after: number },
): Promise<Ending> {
  const ending = await readEnding<Ending>(db, rootId, which);
  if (ending) return ending;
  throw new Refused(503, "handed_over", "The server is stopping. The next one to start completes this.");
}
