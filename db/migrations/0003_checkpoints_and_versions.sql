CREATE TABLE "checkpoint_store" (
	"singleton" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"bytes" bigint DEFAULT 0 NOT NULL,
	"sweeps" integer DEFAULT 0 NOT NULL,
	"sweeper" uuid
);
--> statement-breakpoint
CREATE TABLE "checkpoints" (
	"root_id" uuid NOT NULL,
	"position" integer NOT NULL,
	"id" uuid NOT NULL,
	"after_message" text,
	"task_id" text NOT NULL,
	"kind" text NOT NULL,
	"refers_to" integer,
	"workspace" text NOT NULL,
	"path" text,
	"is_open" boolean NOT NULL,
	"tree" text,
	"record" text,
	"overlapping" jsonb DEFAULT '[]'::jsonb NOT NULL,
	"began_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"ended_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "checkpoints_root_id_position_pk" PRIMARY KEY("root_id","position")
);
--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "family_id" uuid;--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "version_after" text;--> statement-breakpoint
ALTER TABLE "checkpoints" ADD CONSTRAINT "checkpoints_root_id_sessions_id_fk" FOREIGN KEY ("root_id") REFERENCES "public"."sessions"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "checkpoints_by_id" ON "checkpoints" USING btree ("id");--> statement-breakpoint
CREATE INDEX "checkpoints_by_workspace" ON "checkpoints" USING btree ("workspace","began_at");--> statement-breakpoint
CREATE INDEX "checkpoints_by_end" ON "checkpoints" USING btree ("ended_at");--> statement-breakpoint
CREATE INDEX "checkpoints_open" ON "checkpoints" USING btree ("root_id") WHERE is_open;--> statement-breakpoint
CREATE INDEX "sessions_family" ON "sessions" USING btree ("family_id","updated_at") WHERE family_id is not null;--> statement-breakpoint
INSERT INTO "checkpoint_store" DEFAULT VALUES;
