CREATE TABLE "search_texts" (
	"root_id" uuid NOT NULL,
	"seq" bigint NOT NULL,
	"said_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"folded" text NOT NULL,
	"grams" integer[] NOT NULL,
	CONSTRAINT "search_texts_root_id_seq_pk" PRIMARY KEY("root_id","seq")
);
--> statement-breakpoint
ALTER TABLE "installation" ADD COLUMN "awaits_secret" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "logs" ADD COLUMN "indexed_through" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "logs" ADD COLUMN "indexed_epoch" integer DEFAULT -1 NOT NULL;--> statement-breakpoint
ALTER TABLE "rules" ADD COLUMN "workspace" text;--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "idempotency_key" text;--> statement-breakpoint
CREATE INDEX "search_texts_order" ON "search_texts" USING btree ("said_at","root_id","seq");--> statement-breakpoint
CREATE INDEX "search_texts_grams" ON "search_texts" USING gin ("grams") WITH (gin_pending_list_limit=256);--> statement-breakpoint
CREATE INDEX "logs_unindexed" ON "logs" USING btree ("state") WHERE epoch <> indexed_epoch;--> statement-breakpoint
CREATE INDEX "sessions_in_projects" ON "sessions" USING btree ("updated_at") WHERE workspace is not null;--> statement-breakpoint
ALTER TABLE "sessions" ADD CONSTRAINT "sessions_idempotency_key_unique" UNIQUE("idempotency_key");--> statement-breakpoint
UPDATE "logs" SET "digest" = jsonb_set("digest"::jsonb, '{totals,partly_priced}', (
	SELECT jsonb_build_object('cost', coalesce(sum("cost"), 0), 'unpriced_requests', count(*) - count("cost"))
	FROM (
		SELECT ("body"::json #>> '{payload,cost}')::float8 AS "cost" FROM "entries"
		WHERE "entries"."root_id" = "logs"."root_id" AND "type" = 'token_usage'
	) AS "requests"
))::json WHERE "digest" #>> '{totals,cost}' IS NULL;
