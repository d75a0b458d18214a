ALTER TABLE "codes" ADD COLUMN "note" text;--> statement-breakpoint
TRUNCATE "search_texts";--> statement-breakpoint
UPDATE "logs" SET "indexed_through" = 0, "indexed_epoch" = -1;
