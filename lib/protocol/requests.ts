import { z } from "zod";
import { APIS, APPROVAL_MODES, EFFORTS } from "./resources";

/** A name or id: one line that can stand in a column, a URL and a header. */
export const label = z
  .string()
  .trim()
  .min(1, "must not be blank")
  .max(200)
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, "must not contain control characters");

const pathSegment = label.refine((name) => !/^\.\.?$/.test(name), "can't be . or ..");
export const path = z
  .string()
  .max(4096)
  .regex(/^[^\0\p{Cs}]*$/u, "must not contain a NUL character");
export const noBody = z.strictObject({});

const price = z.number().min(0).max(1e6);
const tokens = z.int().min(1).max(1e9);

const model = z.strictObject({
  id: label,
  context_window: tokens.optional(),
  max_output_tokens: tokens.optional(),
  images: z.boolean().optional(),
  prices: z
    .strictObject({
      input: price,
      output: price,
      cache_read: price.optional(),
      cache_write: price.optional(),
    })
    .optional()
    .describe("US dollars per million tokens"),
});

const apiKey = z
  .string()
  .max(4096)
  .overwrite((key) => key.replace(/^[\s\u200b"']*(Bearer\s+)?|[\s\u200b"']+$/g, ""))
  .regex(/^[!-~]*$/, "holds a space or a character that no key has; copy it again");

const connection = {
  api: z.enum(APIS),
  base_url: z.string().max(2000).describe("What the maker's SDK takes"),
  api_key: apiKey.optional(),
  preset: label.nullish(),
};

export const newProvider = z.strictObject({
  name: pathSegment,
  ...connection,
  models: z
    .array(model)
    .min(1, "needs at least one model")
    .max(2000)
    .refine((models) => new Set(models.map(({ id }) => id)).size === models.length, "lists a model twice"),
});
export const providerChanges = newProvider.omit({ name: true }).partial();

/** A provider that may not be saved yet. With `name` and no `api_key`, its stored key is used. */
export const providerProbe = z.strictObject({ name: label.optional(), ...connection });
export const providerTest = providerProbe.extend({ model_id: label });

const sessionSettings = {
  title: z.string().trim().min(1, "must not be blank").max(500).optional(),
  provider: label.optional(),
  model_id: label.optional(),
  effort: z.enum(EFFORTS).nullish(),
  approval_mode: z.enum(APPROVAL_MODES).optional(),
  max_turns: z.int().min(1).max(100_000).optional(),
};

export const newSession = z.strictObject({ ...sessionSettings, workspace: path.min(1).optional() });
export const sessionChanges = z.strictObject({ ...sessionSettings, pinned: z.boolean().optional() });

const inputPart = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("text"), text: z.string() }),
  z.strictObject({
    type: z.literal("attachment"),
    name: z.string().min(1).max(1000),
    mime_type: z.string().max(200).optional(),
    data: z.string().describe("Base64"),
  }),
]);

export const newTask = z.strictObject({
  input: z.array(inputPart).min(1, "must not be empty").max(100),
  id: pathSegment.optional().describe("The same id twice is one task"),
  when_busy: z.enum(["steer", "queue"]).optional(),
});

export const answer = z
  .strictObject({
    decision: z.enum(["allow", "deny"]),
    reason: z.string().max(10_000).optional(),
    remember: z
      .enum(["session", "all"])
      .optional()
      .describe("Also store the rule that the approval_request offered"),
  })
  .refine(({ decision, remember }) => decision === "allow" || !remember, "remember goes with allow only");

export const fork = z.strictObject({
  before: label.optional().describe("A root message's id; without it, all is copied"),
});

export const settingsChanges = z.strictObject({
  default_model: z.strictObject({ provider: label, model_id: label }).nullish(),
  system_prompt: z.string().max(100_000).nullish(),
});

export type NewProvider = z.infer<typeof newProvider>;
export type ProviderChanges = z.infer<typeof providerChanges>;
export type ProviderProbe = z.infer<typeof providerProbe>;
export type NewSession = z.infer<typeof newSession>;
export type SessionChanges = z.infer<typeof sessionChanges>;
export type NewTask = z.infer<typeof newTask>;
export type Answer = z.infer<typeof answer>;
