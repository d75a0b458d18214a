CREATE TABLE "attachments" (
	"root_id" uuid NOT NULL,
	"id" uuid NOT NULL,
	"name" text NOT NULL,
	"mime_type" text NOT NULL,
	"data" "bytea" NOT NULL,
	CONSTRAINT "attachments_root_id_id_pk" PRIMARY KEY("root_id","id")
);
--> statement-breakpoint
CREATE TABLE "entries" (
	"root_id" uuid NOT NULL,
	"seq" bigint NOT NULL,
	"session_id" uuid NOT NULL,
	"kind" text NOT NULL,
	"type" text NOT NULL,
	"status" text,
	"message_id" text,
	"tool_call_id" text,
	"body" text NOT NULL,
	"search_text" text,
	"search_grams" integer[],
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "entries_root_id_seq_pk" PRIMARY KEY("root_id","seq")
);
--> statement-breakpoint
CREATE TABLE "inbox" (
	"root_id" uuid NOT NULL,
	"key" text NOT NULL,
	"verdict" json,
	CONSTRAINT "inbox_root_id_key_pk" PRIMARY KEY("root_id","key")
);
--> statement-breakpoint
CREATE TABLE "installation" (
	"singleton" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"id" uuid NOT NULL,
	"secret_check" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "instances" (
	"id" uuid PRIMARY KEY NOT NULL,
	"expires_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "logs" (
	"root_id" uuid PRIMARY KEY NOT NULL,
	"head" bigint NOT NULL,
	"state" text NOT NULL,
	"digest" json NOT NULL,
	"pruned_through" bigint DEFAULT 0 NOT NULL,
	"owner" uuid,
	"epoch" integer DEFAULT 0 NOT NULL,
	"crashes" integer DEFAULT 0 NOT NULL
);
--> statement-breakpoint
CREATE TABLE "mcp_servers" (
	"name" text PRIMARY KEY NOT NULL,
	"sealed_config" text,
	"transport" text NOT NULL,
	"target" text NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "partials" (
	"root_id" uuid NOT NULL,
	"seq" bigint NOT NULL,
	"message_id" text NOT NULL,
	"body" text NOT NULL,
	CONSTRAINT "partials_root_id_seq_pk" PRIMARY KEY("root_id","seq")
);
--> statement-breakpoint
CREATE TABLE "prompts" (
	"root_id" uuid NOT NULL,
	"id" text NOT NULL,
	"position" integer NOT NULL,
	"when_busy" text,
	"status" text NOT NULL,
	"message_id" text NOT NULL,
	"input" json NOT NULL,
	CONSTRAINT "prompts_root_id_id_pk" PRIMARY KEY("root_id","id")
);
--> statement-breakpoint
CREATE TABLE "providers" (
	"name" text PRIMARY KEY NOT NULL,
	"api" text NOT NULL,
	"base_url" text NOT NULL,
	"preset" text,
	"sealed_key" text,
	"models" json NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "rules" (
	"id" uuid PRIMARY KEY NOT NULL,
	"root_id" uuid,
	"tool" text NOT NULL,
	"command_prefix" text,
	"network" boolean NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "sessions" (
	"id" uuid PRIMARY KEY NOT NULL,
	"title" text NOT NULL,
	"title_source" text NOT NULL,
	"search_text" text NOT NULL,
	"search_grams" integer[] NOT NULL,
	"provider" text NOT NULL,
	"model_id" text NOT NULL,
	"effort" text,
	"approval_mode" text NOT NULL,
	"max_turns" integer NOT NULL,
	"workspace" text,
	"workspace_id" uuid NOT NULL,
	"pinned" boolean DEFAULT false NOT NULL,
	"forked_from" uuid,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"updated_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "settings" (
	"key" text PRIMARY KEY NOT NULL,
	"value" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "sign_ins" (
	"hash" text PRIMARY KEY NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
ALTER TABLE "attachments" ADD CONSTRAINT "attachments_root_id_sessions_id_fk" FOREIGN KEY ("root_id") REFERENCES "public"."sessions"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "inbox" ADD CONSTRAINT "inbox_root_id_sessions_id_fk" FOREIGN KEY ("root_id") REFERENCES "public"."sessions"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "logs" ADD CONSTRAINT "logs_root_id_sessions_id_fk" FOREIGN KEY ("root_id") REFERENCES "public"."sessions"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "prompts" ADD CONSTRAINT "prompts_root_id_sessions_id_fk" FOREIGN KEY ("root_id") REFERENCES "public"."sessions"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "rules" ADD CONSTRAINT "rules_root_id_sessions_id_fk" FOREIGN KEY ("root_id") REFERENCES "public"."sessions"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "sessions" ADD CONSTRAINT "sessions_forked_from_sessions_id_fk" FOREIGN KEY ("forked_from") REFERENCES "public"."sessions"("id") ON DELETE set null ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "entries_landmarks" ON "entries" USING btree ("session_id","type","seq") WHERE type in ('session_meta', 'request_begin', 'request_end', 'compaction_end');--> statement-breakpoint
CREATE INDEX "entries_of_children" ON "entries" USING btree ("session_id","seq") WHERE session_id <> root_id;--> statement-breakpoint
CREATE INDEX "entries_search" ON "entries" USING gin ("search_grams") WITH (gin_pending_list_limit=256) WHERE search_grams is not null;--> statement-breakpoint
CREATE INDEX "logs_busy" ON "logs" USING btree ("state") WHERE state <> 'idle';--> statement-breakpoint
CREATE INDEX "sessions_order" ON "sessions" USING btree ("pinned","updated_at","id");--> statement-breakpoint
CREATE INDEX "sessions_forks" ON "sessions" USING btree ("forked_from");--> statement-breakpoint
CREATE INDEX "sessions_search" ON "sessions" USING gin ("search_grams") WITH (fastupdate=false);