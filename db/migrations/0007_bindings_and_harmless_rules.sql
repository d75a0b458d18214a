ALTER TABLE "rules" ALTER COLUMN "further_arguments" SET DEFAULT 'harmless';--> statement-breakpoint
ALTER TABLE "checkpoints" ADD COLUMN "was_unasked" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "sign_ins" ADD COLUMN "binding_hash" text;--> statement-breakpoint
UPDATE "rules" SET "further_arguments" = 'harmless' WHERE "further_arguments" = 'any';
--> statement-breakpoint
UPDATE "mcp_servers" SET "target" = '' WHERE "transport" = 'stdio';
