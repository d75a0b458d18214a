import { z } from "zod";

// What Weft and the driver say to each other, as one line of JSON each.

export const browserAction = z.enum(["open", "click", "type", "press", "scroll", "snapshot", "screenshot"]);

export interface BrowserRequest {
  action: z.infer<typeof browserAction>;
  url?: string;
  ref?: string;
  text?: string;
}

export const browserReply = z.object({
  url: z.string(),
  title: z.string(),
  tree: z.string().optional(),
  /** A PNG in Base64. */
  picture: z.string().optional(),
  /** The console's errors, failed requests and dialogs since the last reply. */
  events: z.array(z.string()),
  /** Why the action couldn't be done. */
  failure: z.string().optional(),
});
export type BrowserReply = z.infer<typeof browserReply>;
