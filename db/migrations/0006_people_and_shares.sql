CREATE TABLE "codes" (
	"id" uuid PRIMARY KEY NOT NULL,
	"hash" text NOT NULL,
	"role" text NOT NULL,
	"user_id" uuid,
	"issued_by" uuid NOT NULL,
	"expires_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "codes_hash_unique" UNIQUE("hash")
);
--> statement-breakpoint
CREATE TABLE "password_attempts" (
	"key" text PRIMARY KEY NOT NULL,
	"count" integer NOT NULL,
	"expires_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "shares" (
	"id" uuid PRIMARY KEY NOT NULL,
	"root_id" uuid NOT NULL,
	"user_id" uuid,
	"access" text NOT NULL,
	"hash" text,
	"snapshot" json,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "shares_hash_unique" UNIQUE("hash"),
	CONSTRAINT "shares_of_chat" UNIQUE("root_id","user_id")
);
--> statement-breakpoint
CREATE TABLE "spending" (
	"month" text NOT NULL,
	"user_id" uuid NOT NULL,
	"cost" double precision NOT NULL,
	"tokens" bigint NOT NULL,
	CONSTRAINT "spending_month_user_id_pk" PRIMARY KEY("month","user_id")
);
--> statement-breakpoint
CREATE TABLE "tokens" (
	"id" uuid PRIMARY KEY NOT NULL,
	"hash" text NOT NULL,
	"user_id" uuid NOT NULL,
	"name" text NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"last_used_at" timestamp (3) with time zone,
	CONSTRAINT "tokens_hash_unique" UNIQUE("hash")
);
--> statement-breakpoint
CREATE TABLE "users" (
	"id" uuid PRIMARY KEY NOT NULL,
	"name" text NOT NULL,
	"folded_name" text NOT NULL,
	"role" text NOT NULL,
	"password_hash" text,
	"oidc_issuer" text,
	"oidc_subject" text,
	"disabled" boolean DEFAULT false NOT NULL,
	"folders" jsonb DEFAULT '[]'::jsonb NOT NULL,
	"network" boolean DEFAULT false NOT NULL,
	"monthly_budget" double precision,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "users_folded_name_unique" UNIQUE("folded_name"),
	CONSTRAINT "users_subject" UNIQUE("oidc_issuer","oidc_subject")
);
--> statement-breakpoint
INSERT INTO "users" (id, name, folded_name, role) VALUES ('00000000-0000-4000-8000-000000000000', 'Owner', 'owner', 'admin');--> statement-breakpoint
ALTER TABLE "sessions" DROP CONSTRAINT "sessions_idempotency_key_unique";--> statement-breakpoint
DROP INDEX "search_texts_order";--> statement-breakpoint
DROP INDEX "sessions_order";--> statement-breakpoint
DROP INDEX "sessions_in_projects";--> statement-breakpoint
ALTER TABLE "commands" ADD COLUMN "sender_id" uuid;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "user_ids" uuid[] DEFAULT '{}' NOT NULL;--> statement-breakpoint
ALTER TABLE "rules" ADD COLUMN "user_id" uuid DEFAULT '00000000-0000-4000-8000-000000000000' NOT NULL;--> statement-breakpoint
ALTER TABLE "search_texts" ADD COLUMN "user_id" uuid DEFAULT '00000000-0000-4000-8000-000000000000' NOT NULL;--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "user_id" uuid DEFAULT '00000000-0000-4000-8000-000000000000' NOT NULL;--> statement-breakpoint
ALTER TABLE "sign_ins" ADD COLUMN "user_id" uuid DEFAULT '00000000-0000-4000-8000-000000000000' NOT NULL;--> statement-breakpoint
ALTER TABLE "codes" ADD CONSTRAINT "codes_user_id_users_id_fk" FOREIGN KEY ("user_id") REFERENCES "public"."users"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "codes" ADD CONSTRAINT "codes_issued_by_users_id_fk" FOREIGN KEY ("issued_by") REFERENCES "public"."users"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "shares" ADD CONSTRAINT "shares_root_id_sessions_id_fk" FOREIGN KEY ("root_id") REFERENCES "public"."sessions"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "shares" ADD CONSTRAINT "shares_user_id_users_id_fk" FOREIGN KEY ("user_id") REFERENCES "public"."users"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tokens" ADD CONSTRAINT "tokens_user_id_users_id_fk" FOREIGN KEY ("user_id") REFERENCES "public"."users"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "password_attempts_by_expiry" ON "password_attempts" USING btree ("expires_at");--> statement-breakpoint
CREATE INDEX "shares_by_user" ON "shares" USING btree ("user_id");--> statement-breakpoint
CREATE INDEX "tokens_by_user" ON "tokens" USING btree ("user_id");--> statement-breakpoint
ALTER TABLE "rules" ADD CONSTRAINT "rules_user_id_users_id_fk" FOREIGN KEY ("user_id") REFERENCES "public"."users"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "sessions" ADD CONSTRAINT "sessions_user_id_users_id_fk" FOREIGN KEY ("user_id") REFERENCES "public"."users"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "sign_ins_by_user" ON "sign_ins" USING btree ("user_id");--> statement-breakpoint
CREATE INDEX "search_texts_order" ON "search_texts" USING btree ("user_id","said_at","root_id","seq");--> statement-breakpoint
CREATE INDEX "sessions_order" ON "sessions" USING btree ("user_id","pinned","updated_at","id");--> statement-breakpoint
CREATE INDEX "sessions_in_projects" ON "sessions" USING btree ("user_id","updated_at") WHERE workspace is not null;--> statement-breakpoint
ALTER TABLE "sessions" ADD CONSTRAINT "sessions_idempotency" UNIQUE("idempotency_key","user_id");--> statement-breakpoint
CREATE TRIGGER "versioned" AFTER INSERT OR UPDATE OR DELETE ON "users" FOR EACH ROW EXECUTE FUNCTION "raise_configuration_version"();--> statement-breakpoint
CREATE TRIGGER "versioned" AFTER DELETE ON "sign_ins" FOR EACH ROW EXECUTE FUNCTION "raise_configuration_version"();--> statement-breakpoint
CREATE TRIGGER "versioned" AFTER DELETE ON "tokens" FOR EACH ROW EXECUTE FUNCTION "raise_configuration_version"();--> statement-breakpoint
CREATE TRIGGER "versioned" AFTER DELETE ON "shares" FOR EACH ROW EXECUTE FUNCTION "raise_configuration_version"();
