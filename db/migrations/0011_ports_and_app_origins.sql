CREATE TABLE "app_origins" (
	"label" text PRIMARY KEY NOT NULL,
	"root_id" uuid NOT NULL,
	"user_id" uuid NOT NULL,
	"port" integer NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "app_origins_port" UNIQUE("root_id","user_id","port")
);
--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "holder_url" text;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "ports" integer[] DEFAULT '{}' NOT NULL;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "reached" json DEFAULT '[]'::json NOT NULL;--> statement-breakpoint
ALTER TABLE "app_origins" ADD CONSTRAINT "app_origins_root_id_sessions_id_fk" FOREIGN KEY ("root_id") REFERENCES "public"."sessions"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "app_origins" ADD CONSTRAINT "app_origins_user_id_users_id_fk" FOREIGN KEY ("user_id") REFERENCES "public"."users"("id") ON DELETE no action ON UPDATE no action;