CREATE TABLE "projects" (
	"id" uuid PRIMARY KEY NOT NULL,
	"path" text,
	CONSTRAINT "projects_path_unique" UNIQUE("path")
);--> statement-breakpoint
CREATE TABLE "workspaces" (
	"id" uuid PRIMARY KEY NOT NULL,
	"project_id" uuid NOT NULL,
	"source" text NOT NULL
);--> statement-breakpoint
INSERT INTO "projects" (id) SELECT DISTINCT workspace_id FROM "sessions" WHERE workspace IS NULL;--> statement-breakpoint
-- A rule named a folder that Weft made by its path, which ends in the workspace's id.
ALTER TABLE "rules" ADD COLUMN "project_id" uuid;--> statement-breakpoint
UPDATE "rules" SET project_id = projects.id FROM "projects"
WHERE projects.id::text = substring(rules.workspace from '/workspaces/([0-9a-f-]{36})$');--> statement-breakpoint
INSERT INTO "projects" (id, path)
SELECT gen_random_uuid(), workspace FROM (
	SELECT workspace FROM "sessions" UNION SELECT workspace FROM "rules" WHERE project_id IS NULL
) AS chosen WHERE workspace IS NOT NULL;--> statement-breakpoint
-- Where a person also chose such a folder, its rules hold in both projects.
INSERT INTO "rules" (id, user_id, project_id, tool, command_prefix, further_arguments, workdir, network, host, created_at)
SELECT gen_random_uuid(), user_id, projects.id, tool, command_prefix, further_arguments, workdir, network, host, created_at
FROM "rules" JOIN "projects" ON path = workspace WHERE project_id IS NOT NULL;--> statement-breakpoint
UPDATE "rules" SET project_id = projects.id FROM "projects" WHERE path = workspace AND project_id IS NULL;--> statement-breakpoint
ALTER TABLE "rules" DROP COLUMN "workspace";--> statement-breakpoint
INSERT INTO "workspaces" SELECT id, id, CASE WHEN path IS NULL THEN 'made' ELSE 'chosen' END FROM "projects";--> statement-breakpoint
DROP INDEX "sessions_in_projects";--> statement-breakpoint
DROP INDEX "sessions_family";--> statement-breakpoint
ALTER TABLE "sessions" RENAME COLUMN "family_id" TO "chat_id";--> statement-breakpoint
UPDATE "sessions" SET chat_id = coalesce(chat_id, id),
	workspace_id = coalesce((SELECT id FROM "projects" WHERE path = workspace), workspace_id);--> statement-breakpoint
ALTER TABLE "sessions" ALTER COLUMN "chat_id" SET NOT NULL;--> statement-breakpoint
ALTER TABLE "sessions" DROP COLUMN "workspace";--> statement-breakpoint
ALTER TABLE "rules" DROP CONSTRAINT "rules_root_id_sessions_id_fk";--> statement-breakpoint
ALTER TABLE "rules" RENAME COLUMN "root_id" TO "chat_id";--> statement-breakpoint
UPDATE "rules" SET chat_id = first.id FROM "sessions" JOIN "sessions" AS first ON first.id = sessions.chat_id
WHERE sessions.id = rules.chat_id AND first.id <> sessions.id;--> statement-breakpoint
CREATE TABLE "tasks" (
	"root_id" uuid NOT NULL,
	"seq" bigint NOT NULL,
	"id" text NOT NULL,
	"source" text NOT NULL,
	"started_by" uuid NOT NULL,
	"outcome" text,
	"started_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"ended_at" timestamp (3) with time zone,
	CONSTRAINT "tasks_root_id_seq_pk" PRIMARY KEY("root_id","seq")
);--> statement-breakpoint
-- A body may hold \u0000, which no JSON operator takes, so patterns read it. Quotes within its texts are escaped, and match none.
INSERT INTO "tasks" (root_id, seq, id, source, started_by, outcome, started_at, ended_at)
SELECT root_id, seq, task.id, 'person',
	coalesce((SELECT sender_id FROM "commands" WHERE root_id = task.root_id AND type = 'prompt' AND key = task.id), sessions.user_id),
	coalesce((
		SELECT CASE WHEN type = 'text' THEN 'paused' WHEN body LIKE '%"cause":"stop"%' THEN 'stopped' ELSE 'failed' END
		FROM "entries" WHERE root_id = task.root_id AND session_id = root_id AND seq > task.seq AND seq < task.next
			AND (type = 'abort' OR type = 'text' AND body ~ '"notice":"(max_turns|max_cost|repeated_failure|no_answer)"')
		ORDER BY seq DESC LIMIT 1
	), 'done'),
	started_at,
	(SELECT created_at FROM "entries" WHERE root_id = task.root_id AND seq < task.next ORDER BY seq DESC LIMIT 1)
FROM (
	SELECT *, lead(seq, 1, 9223372036854775807) OVER (PARTITION BY root_id ORDER BY seq) AS next FROM (
		SELECT root_id, min(seq) AS seq, min(created_at) AS started_at,
			coalesce(substring(body from '"task_id":("(?:[^"\\]|\\.)*")')::json #>> '{}', '') AS id
		FROM "entries" WHERE kind = 'prompt' AND session_id = root_id GROUP BY 1, 4
	) AS starts
) AS task JOIN "sessions" ON sessions.id = root_id;--> statement-breakpoint
-- A task that is running has its opening prompt either still among the commands, or last in the log.
INSERT INTO "tasks" (root_id, seq, id, source, started_by)
SELECT DISTINCT ON (root_id) root_id, head, key, 'person', coalesce(sender_id, user_id)
FROM "commands" JOIN "logs" USING (root_id) JOIN "sessions" ON sessions.id = root_id
WHERE state <> 'idle' AND type = 'prompt' AND status = 'taken' AND when_busy IS NULL
ON CONFLICT DO NOTHING;--> statement-breakpoint
UPDATE "tasks" SET outcome = NULL, ended_at = NULL
WHERE root_id IN (SELECT root_id FROM "logs" WHERE state <> 'idle')
	AND root_id NOT IN (SELECT root_id FROM "commands" WHERE type IN ('compact', 'restore'))
	AND seq = (SELECT max(seq) FROM "tasks" AS own WHERE own.root_id = tasks.root_id);--> statement-breakpoint
DELETE FROM "commands" WHERE type = 'configure';--> statement-breakpoint
ALTER TABLE "entries" DROP COLUMN "search_text";--> statement-breakpoint
ALTER TABLE "entries" DROP COLUMN "search_grams";--> statement-breakpoint
UPDATE "entries" SET body = replace(regexp_replace(body, ',"code":"\w+"', ''), ',"error_code":"', ',"code":"')
WHERE type IN ('request_end', 'compaction_end') AND status <> 'completed' AND body LIKE '%,"error_code":"%';--> statement-breakpoint
UPDATE "entries" SET body = regexp_replace(body, ',"rule":(\{(?:[^"}]|"(?:[^"\\]|\\.)*")*\})',
	CASE WHEN body LIKE '%,"rules":[%' THEN '' ELSE ',"rules":[\1]' END)
WHERE type = 'approval_request' AND body LIKE '%,"rule":{%';--> statement-breakpoint
ALTER TABLE "tasks" ADD CONSTRAINT "tasks_root_id_sessions_id_fk" FOREIGN KEY ("root_id") REFERENCES "public"."sessions"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "workspaces" ADD CONSTRAINT "workspaces_project_id_projects_id_fk" FOREIGN KEY ("project_id") REFERENCES "public"."projects"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "rules" ADD CONSTRAINT "rules_chat_id_sessions_id_fk" FOREIGN KEY ("chat_id") REFERENCES "public"."sessions"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "rules" ADD CONSTRAINT "rules_project_id_projects_id_fk" FOREIGN KEY ("project_id") REFERENCES "public"."projects"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "sessions" ADD CONSTRAINT "sessions_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "workspaces_of_project" ON "workspaces" USING btree ("project_id");--> statement-breakpoint
CREATE INDEX "sessions_recent" ON "sessions" USING btree ("user_id","updated_at");--> statement-breakpoint
CREATE INDEX "sessions_in_workspace" ON "sessions" USING btree ("workspace_id");--> statement-breakpoint
CREATE INDEX "sessions_of_chat" ON "sessions" USING btree ("chat_id","updated_at");--> statement-breakpoint
UPDATE "commands" SET type = 'reversal' WHERE type = 'restore';--> statement-breakpoint
ALTER TABLE "commands" RENAME TO "directives";--> statement-breakpoint
ALTER TABLE "directives" RENAME CONSTRAINT "commands_root_id_type_key_pk" TO "directives_root_id_type_key_pk";--> statement-breakpoint
ALTER TABLE "directives" RENAME CONSTRAINT "commands_root_id_sessions_id_fk" TO "directives_root_id_sessions_id_fk";--> statement-breakpoint
ALTER INDEX "commands_open" RENAME TO "directives_open";--> statement-breakpoint
ALTER TABLE "logs" RENAME COLUMN "owner" TO "holder";--> statement-breakpoint
ALTER TABLE "jobs" RENAME COLUMN "owner" TO "holder";
