import { and, desc, eq, inArray, sql } from "drizzle-orm";
import type { Connection, Db } from "@/db/connection";
import { attachments, blobParts, blobs, entries } from "@/db/schema";
import { sha256 } from "@/lib/common/sha256";
import { notFound } from "@/lib/protocol/errors";
import type { Attachment, PromptPayload, ToolImage } from "@/lib/protocol/messages";

/** Part of the stored format: contents that are stored already are completed part by part. */
const PART_BYTES = 1024 * 1024;

export type StoredFile = Omit<typeof attachments.$inferSelect, "root_id">;

export function attachmentUrl(rootId: string, attachmentId: string): string {
  return `/api/sessions/${rootId}/attachments/${attachmentId}`;
}

/** Stores contents unless they are there, and returns their hash. They are swept away unless an attachment claims them soon. */
export async function storeContents({ db, slice }: Connection, data: Buffer): Promise<string> {
  const hash = (await sha256(data)).toString("hex");
  const reserved_until = sql`now() + interval '10 minutes'`;
  await db
    .insert(blobs)
    .values({ hash, reserved_until })
    .onConflictDoUpdate({ target: blobs.hash, set: { reserved_until } });
  for (
    let part = await db.$count(blobParts, eq(blobParts.hash, hash));
    part * PART_BYTES < data.length;
    part++
  ) {
    const row = { hash, part, data: data.subarray(part * PART_BYTES, (part + 1) * PART_BYTES) };
    await slice(async () => db.insert(blobParts).values(row).onConflictDoNothing());
  }
  return hash;
}

export async function addAttachments(db: Db, rootId: string, files: StoredFile[]): Promise<void> {
  if (files.length === 0) return;
  await db.insert(attachments).values(files.map((file) => ({ ...file, root_id: rootId })));
  const hashes = files.map(({ hash }) => hash);
  await db
    .update(blobs)
    .set({ reserved_until: new Date(0) })
    .where(inArray(blobs.hash, hashes));
}

export async function storeToolImage(
  connection: Connection,
  rootId: string,
  { name, mime_type, data }: { name: string; mime_type: string; data: Buffer },
): Promise<ToolImage> {
  const id = crypto.randomUUID();
  await addAttachments(connection.db, rootId, [
    { id, name, mime_type, hash: await storeContents(connection, data) },
  ]);
  return { attachment_id: id, name, mime_type, size: data.length };
}

export async function removeAttachments(db: Db, rootId: string, prompt: PromptPayload[]): Promise<void> {
  const ids = prompt.flatMap((part) => (part.type === "attachment" ? part.attachment_id : []));
  if (ids.length > 0)
    await db.delete(attachments).where(and(eq(attachments.root_id, rootId), inArray(attachments.id, ids)));
}

/** The attachments of a session's prompts, newest first. */
export async function promptAttachments(db: Db, rootId: string): Promise<Attachment[]> {
  const rows = await db
    .select({ body: entries.body })
    .from(entries)
    .where(and(eq(entries.root_id, rootId), eq(entries.type, "attachment")))
    .orderBy(desc(entries.seq));
  return rows.map(({ body }) => JSON.parse(body).payload);
}

export async function readAttachment(
  { db, slice }: Connection,
  rootId: string,
  id: string,
): Promise<StoredFile & { data: Buffer }> {
  const rows = await db
    .select({ file: attachments, part: blobParts.part })
    .from(attachments)
    .leftJoin(blobParts, eq(blobParts.hash, attachments.hash))
    .where(and(eq(attachments.root_id, rootId), eq(attachments.id, id)))
    .orderBy(blobParts.part);
  if (!rows[0]) throw notFound("attachment");
  const parts: Buffer[] = [];
  for (const { file, part } of rows) {
    if (part === null) break;
    const [stored] = await slice(async () =>
      db
        .select()
        .from(blobParts)
        .where(and(eq(blobParts.hash, file.hash), eq(blobParts.part, part))),
    );
    if (!stored) throw notFound("attachment");
    parts.push(stored.data);
  }
  return { ...rows[0].file, data: Buffer.concat(parts) };
}
