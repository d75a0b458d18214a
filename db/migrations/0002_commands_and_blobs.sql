CREATE TABLE "commands" (
	"root_id" uuid NOT NULL,
	"type" text NOT NULL,
	"key" text NOT NULL,
	"position" integer NOT NULL,
	"status" text NOT NULL,
	"when_busy" text,
	"body" text,
	CONSTRAINT "commands_root_id_type_key_pk" PRIMARY KEY("root_id","type","key")
);
--> statement-breakpoint
ALTER TABLE "commands" ADD CONSTRAINT "commands_root_id_sessions_id_fk" FOREIGN KEY ("root_id") REFERENCES "public"."sessions"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "commands_open" ON "commands" USING btree ("root_id","position") WHERE status <> 'done';--> statement-breakpoint
ALTER TABLE "logs" ADD COLUMN "revision" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
UPDATE "logs" SET revision = 1 + coalesce((SELECT max(position) FROM "prompts" WHERE root_id = logs.root_id), 0);--> statement-breakpoint
INSERT INTO "commands" (root_id, type, key, position, status, when_busy, body)
SELECT root_id, 'prompt', id, position, replace(status, 'delivered', 'done'), when_busy,
	CASE WHEN status <> 'delivered' THEN '{"message_id":' || to_json(message_id)::text || ',"input":' || input::text || '}' END
FROM "prompts";--> statement-breakpoint
INSERT INTO "commands" (root_id, type, key, position, status, body)
SELECT root_id, CASE key WHEN 'stop' THEN 'stop' ELSE 'answer' END, CASE key WHEN 'stop' THEN '' ELSE key END,
	revision, 'waiting', verdict::text
FROM "inbox" JOIN "logs" USING (root_id);--> statement-breakpoint
-- A compaction by hand that had not begun showed only as a change of state at the end of the log.
INSERT INTO "commands" (root_id, type, key, position, status)
SELECT root_id, 'compact', '', revision, 'waiting' FROM "logs"
WHERE state = 'compacting'
	AND EXISTS (SELECT FROM "entries" WHERE root_id = logs.root_id AND seq = head AND type = 'task_state')
	AND NOT EXISTS (SELECT FROM "entries" WHERE root_id = logs.root_id AND seq = head - 1 AND type = 'compaction_begin');--> statement-breakpoint
DROP TABLE "prompts";--> statement-breakpoint
DROP TABLE "inbox";--> statement-breakpoint
CREATE TABLE "blobs" (
	"hash" text PRIMARY KEY NOT NULL,
	"reserved_until" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "blob_parts" (
	"hash" text NOT NULL,
	"part" integer NOT NULL,
	"data" "bytea" NOT NULL,
	CONSTRAINT "blob_parts_hash_part_pk" PRIMARY KEY("hash","part")
);
--> statement-breakpoint
-- Most attachments are compressed already.
ALTER TABLE "blob_parts" ALTER COLUMN "data" SET STORAGE EXTERNAL;--> statement-breakpoint
ALTER TABLE "attachments" ADD COLUMN "hash" text;--> statement-breakpoint
UPDATE "attachments" SET hash = encode(sha256(data), 'hex');--> statement-breakpoint
INSERT INTO "blobs" (hash) SELECT DISTINCT hash FROM "attachments";--> statement-breakpoint
INSERT INTO "blob_parts" (hash, part, data)
SELECT hash, part, substring(data FROM part * 1048576 + 1 FOR 1048576)
FROM (SELECT DISTINCT ON (hash) hash, data FROM "attachments") AS contents,
	generate_series(0, (octet_length(data) + 1048575) / 1048576 - 1) AS part;--> statement-breakpoint
ALTER TABLE "attachments" DROP COLUMN "data";--> statement-breakpoint
-- Rewrites the table, which gives the room of the dropped column back.
CLUSTER "attachments" USING "attachments_root_id_id_pk";--> statement-breakpoint
ALTER TABLE "attachments" ALTER COLUMN "hash" SET NOT NULL;--> statement-breakpoint
ALTER TABLE "attachments" ADD CONSTRAINT "attachments_hash_blobs_hash_fk" FOREIGN KEY ("hash") REFERENCES "public"."blobs"("hash") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "blob_parts" ADD CONSTRAINT "blob_parts_hash_blobs_hash_fk" FOREIGN KEY ("hash") REFERENCES "public"."blobs"("hash") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "attachments_by_hash" ON "attachments" USING btree ("hash");--> statement-breakpoint
CREATE TABLE "loose_logs" (
	"root_id" uuid PRIMARY KEY NOT NULL,
	"expires_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
ALTER INDEX "entries_landmarks" RENAME TO "entries_by_type";--> statement-breakpoint
CREATE TABLE "configuration" (
	"singleton" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"version" integer DEFAULT 0 NOT NULL
);
--> statement-breakpoint
INSERT INTO "configuration" DEFAULT VALUES;--> statement-breakpoint
CREATE FUNCTION "raise_configuration_version"() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE format('UPDATE %I.configuration SET version = version + 1', TG_TABLE_SCHEMA);
	RETURN NULL;
END $$;--> statement-breakpoint
CREATE TRIGGER "versioned" AFTER INSERT OR UPDATE OR DELETE ON "settings" FOR EACH ROW EXECUTE FUNCTION "raise_configuration_version"();--> statement-breakpoint
CREATE TRIGGER "versioned" AFTER INSERT OR UPDATE OR DELETE ON "providers" FOR EACH ROW EXECUTE FUNCTION "raise_configuration_version"();--> statement-breakpoint
CREATE TRIGGER "versioned" AFTER INSERT OR UPDATE OR DELETE ON "mcp_servers" FOR EACH ROW EXECUTE FUNCTION "raise_configuration_version"();--> statement-breakpoint
CREATE TRIGGER "versioned" AFTER INSERT OR UPDATE OR DELETE ON "rules" FOR EACH ROW EXECUTE FUNCTION "raise_configuration_version"();
