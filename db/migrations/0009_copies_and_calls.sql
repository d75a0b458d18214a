CREATE TABLE "bisections" (
	"root_id" uuid PRIMARY KEY NOT NULL,
	"id" uuid NOT NULL,
	"asked" json NOT NULL,
	"holder" uuid,
	"attempts" integer DEFAULT 1 NOT NULL,
	"findings" json NOT NULL
);
--> statement-breakpoint
CREATE TABLE "copies" (
	"workspace_id" uuid PRIMARY KEY NOT NULL,
	"state" text DEFAULT 'none' NOT NULL,
	"bytes" bigint DEFAULT 0 NOT NULL,
	"copied_bytes" bigint DEFAULT 0 NOT NULL,
	"unapplied_files" integer DEFAULT 0 NOT NULL,
	"own_commits" integer DEFAULT 0 NOT NULL,
	"needs_survey" boolean DEFAULT false NOT NULL,
	"used_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "locks" (
	"key" text PRIMARY KEY NOT NULL,
	"holder" uuid NOT NULL
);
--> statement-breakpoint
ALTER TABLE "checkpoints" ADD COLUMN "call_ids" text[] DEFAULT '{}' NOT NULL;--> statement-breakpoint
ALTER TABLE "bisections" ADD CONSTRAINT "bisections_root_id_sessions_id_fk" FOREIGN KEY ("root_id") REFERENCES "public"."sessions"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "copies" ADD CONSTRAINT "copies_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE cascade ON UPDATE no action;