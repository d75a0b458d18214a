ALTER TABLE "providers" ADD COLUMN "sealed_headers" text;--> statement-breakpoint
ALTER TABLE "rules" ADD COLUMN "further_arguments" text DEFAULT 'any' NOT NULL;--> statement-breakpoint
ALTER TABLE "rules" ADD COLUMN "workdir" text DEFAULT '.' NOT NULL;