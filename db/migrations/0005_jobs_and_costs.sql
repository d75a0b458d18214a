CREATE TABLE "job_output" (
	"root_id" uuid NOT NULL,
	"job_id" text NOT NULL,
	"through" bigint NOT NULL,
	"data" "bytea" NOT NULL,
	CONSTRAINT "job_output_root_id_job_id_through_pk" PRIMARY KEY("root_id","job_id","through")
);
--> statement-breakpoint
CREATE TABLE "jobs" (
	"root_id" uuid NOT NULL,
	"id" text NOT NULL,
	"task_id" text NOT NULL,
	"command" json NOT NULL,
	"owner" uuid NOT NULL,
	"stop_asked" boolean DEFAULT false NOT NULL,
	"outcome" json,
	"read_through" bigint DEFAULT 0 NOT NULL,
	"started_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "jobs_root_id_id_pk" PRIMARY KEY("root_id","id")
);
--> statement-breakpoint
ALTER TABLE "rules" ADD COLUMN "host" text;--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "max_cost" double precision;--> statement-breakpoint
ALTER TABLE "job_output" ADD CONSTRAINT "job_output_root_id_job_id_jobs_root_id_id_fk" FOREIGN KEY ("root_id","job_id") REFERENCES "public"."jobs"("root_id","id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "jobs" ADD CONSTRAINT "jobs_root_id_sessions_id_fk" FOREIGN KEY ("root_id") REFERENCES "public"."sessions"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "jobs_running" ON "jobs" USING btree ("root_id") WHERE outcome is null;