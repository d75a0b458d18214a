import { z } from "zod";
import { LIMITS } from "./limits";
import { namedUser } from "./payloads";
import { label, path } from "./requests";

const string = z.string();
const time = z.iso.datetime();
const role = z.enum(["member", "admin"]);

const name = z
  .string()
  .overwrite((typed) => typed.normalize().trim().replace(/\s+/g, " "))
  .min(1, "must not be blank")
  .max(LIMITS.nameChars)
  .regex(/^[^\p{Cc}\p{Cs}\p{Bidi_Control}]*$/u, "must not contain control characters")
  .regex(/[\p{L}\p{N}]/u, "needs a letter or a digit");
const password = z.string().max(1000);
const newPassword = password.min(LIMITS.passwordChars, `needs ${LIMITS.passwordChars} characters or more`);
const code = z.string().trim().max(500).describe("The code, or the whole link");

export const newInvite = z.strictObject({
  role: role.default("member"),
  note: label.optional().describe("Whom it is for. Only admins see it."),
});
export const signUpForm = z.strictObject({ code, name, password: newPassword });
export const signInForm = z.strictObject({ name: z.string().max(1000), password });
export const resetForm = z.strictObject({ code, password: newPassword });
export const ownChanges = z.strictObject({ name });
export const passwordChange = z.strictObject({
  current_password: password.optional().describe("Only the owner's first password needs none"),
  password: newPassword,
});
export const identityLink = passwordChange.pick({ current_password: true });
export const newToken = z.strictObject({ name: label });

export const userChanges = z.strictObject({
  role: role.optional(),
  disabled: z.boolean().optional(),
  folders: z.array(path.min(1)).max(LIMITS.grantedFolders).optional(),
  network: z.boolean().optional(),
  monthly_budget: z.number().min(0).max(LIMITS.price).nullish().describe("US dollars; null for no limit"),
});

export const newShare = z
  .strictObject({
    user_id: z.guid().toLowerCase().optional().describe("Without it, a link for people without an account"),
    access: z.enum(["view", "work"]).default("view"),
  })
  .refine(({ user_id, access }) => user_id || access === "view", "A link is read-only: give a user_id");

export const userInfo = namedUser.extend({ role }).meta({ id: "User" });

const limits = z.object({
  folders: z.array(string).describe("Where a member may work, besides the folders that Weft makes"),
  network: z.boolean().describe("Whether a member's commands and `web_fetch` may use the network"),
  monthly_budget: z.number().nullable(),
});
const monthlyUsage = z
  .object({ cost: z.number().describe("US dollars, as far as prices are known"), tokens: z.int() })
  .describe("Of the tasks that they started in this calendar month, in UTC");

export const ownAccount = z.object({
  user: userInfo,
  limits,
  usage: monthlyUsage,
  has_password: z.boolean(),
  single_sign_on: z.enum(["connected", "available", "not_set_up"]),
  has_colleagues: z.boolean(),
  no_commands: string.optional().describe("Why they have no commands"),
});

export const managedUser = z
  .object({
    ...userInfo.shape,
    ...limits.shape,
    disabled: z.boolean(),
    usage: monthlyUsage,
    is_owner: z.boolean(),
    created_at: time,
  })
  .meta({ id: "ManagedUser" });

export const inviteInfo = z.object({
  id: string,
  role,
  note: string.nullable(),
  issued_by: namedUser,
  expires_at: time,
});
export const issuedCode = z.object({ code: string, url: string, expires_at: time });
export const tokenInfo = z.object({
  id: string,
  name: string,
  created_at: time,
  last_used_at: time.nullable(),
});

export const shareInfo = z
  .object({
    id: string,
    session_id: string.describe("The version of the chat that it shows"),
    url: string.nullable().describe("A link's address is shown once, when it is made"),
    user_id: string.nullable(),
    user: namedUser.nullable(),
    access: z.enum(["view", "work"]),
    created_at: time,
  })
  .meta({ id: "Share" });

export const linkedChat = z.object({
  title: string,
  owner: namedUser,
  shared_at: time,
  was_busy: z.boolean(),
});

export type Role = z.infer<typeof role>;
export type NewInvite = z.infer<typeof newInvite>;
export type SignUpForm = z.infer<typeof signUpForm>;
export type SignInForm = z.infer<typeof signInForm>;
export type ResetForm = z.infer<typeof resetForm>;
export type PasswordChange = z.infer<typeof passwordChange>;
export type UserChanges = z.infer<typeof userChanges>;
export type NewShare = z.infer<typeof newShare>;
export type UserInfo = z.infer<typeof userInfo>;
export type MonthlyUsage = z.infer<typeof monthlyUsage>;
export type OwnAccount = z.infer<typeof ownAccount>;
export type ManagedUser = z.infer<typeof managedUser>;
export type InviteInfo = z.infer<typeof inviteInfo>;
export type IssuedCode = z.infer<typeof issuedCode>;
export type TokenInfo = z.infer<typeof tokenInfo>;
export type ShareInfo = z.infer<typeof shareInfo>;
export type LinkedChat = z.infer<typeof linkedChat>;
