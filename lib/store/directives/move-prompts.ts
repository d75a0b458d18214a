import { and, eq, inArray, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { attachments, directives } from "@/db/schema";
import { OPERATOR_ID } from "@/lib/protocol/choices";
import { attachmentUrl } from "../sessions/attachments";
import { changeRoot } from "./change-root";
import type { PromptBody } from "./directive";

/** Takes one person's undelivered prompts along to a chat's new version, where they wait to be sent or taken back. */
export async function moveUndelivered(db: Db, fromId: string, toId: string, senderId: string): Promise<void> {
  const undelivered = and(
    eq(directives.root_id, fromId),
    sql`type = 'prompt' and status <> 'done' and status <> 'taken' and coalesce(sender_id, ${OPERATOR_ID}) = ${senderId}`,
  );
  const move = async (tx: Db): Promise<void> => {
    for (const row of await tx.delete(directives).where(undelivered).returning()) {
      const body: PromptBody = JSON.parse(row.body ?? "");
      const files = body.input.filter((part) => part.type === "attachment");
      for (const file of files) file.url = attachmentUrl(toId, file.attachment_id);
      await tx
        .insert(directives)
        .values({ ...row, root_id: toId, status: "returned", body: JSON.stringify(body) });
      const ids = files.map(({ attachment_id }) => attachment_id);
      await tx
        .update(attachments)
        .set({ root_id: toId })
        .where(and(eq(attachments.root_id, fromId), inArray(attachments.id, ids)));
    }
  };
  if ((await db.$count(directives, undelivered)) > 0)
    await changeRoot(db, fromId, () => ({ alongside: move }));
}
