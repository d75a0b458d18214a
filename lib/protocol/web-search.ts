import { z } from "zod";
import { SEARCH_SERVICES } from "./choices";

export interface SearchResult {
  title: string;
  url: string;
  excerpt: string;
}

export const webSearchChoice = z.strictObject({
  service: z.enum(SEARCH_SERVICES).describe("`provider` is the search of each chat's own provider"),
  api_key: z
    .string()
    .trim()
    .max(1000)
    .regex(/^[!-~]*$/, "must be printable ASCII without spaces")
    .optional()
    .describe("It is never sent back"),
});
export type WebSearchChoice = z.infer<typeof webSearchChoice>;
