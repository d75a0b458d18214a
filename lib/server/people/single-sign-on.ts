import type { Db } from "@/db/connection";
import { describeError, headOf } from "@/lib/common/text";
import type { SignInFailure } from "@/lib/protocol/choices";
import { isRefused } from "@/lib/protocol/errors";
import { LIMITS } from "@/lib/protocol/limits";
import { takeCode } from "@/lib/store/people/codes";
import { insertUser, type Person, userOfSubject } from "@/lib/store/people/users";
import type { Services } from "../services";
import type { Address } from "./address";
import { type Challenge, type Identity, IdentityProvider } from "./identity-provider";
import { hashOfCode } from "./secrets";
import type { SignIns } from "./sign-ins";

const CALLBACK_PATH = "/api/oidc/callback";
const COOKIE = "_oidc";
const ATTEMPT_SECONDS = 15 * 60;

/** A sign-in in progress. The browser carries it sealed in a cookie, so any instance can finish what another began. */
interface Attempt extends Challenge {
  expiresAt: number;
  inviteHash?: string;
  next: string;
}

/** Signs people in through the identity provider. Both steps answer a browser, so they end in redirects. */
export class SingleSignOn {
  private readonly provider: IdentityProvider;

  constructor(
    private readonly services: Services,
    private readonly address: Address,
    private readonly signIns: SignIns,
  ) {
    this.provider = new IdentityProvider(services.config);
  }

  get isSetUp(): boolean {
    return this.services.config.WEFT_OIDC_ISSUER !== undefined;
  }

  async begin(request: Request, { invite, next }: { invite?: string; next: string }): Promise<Response> {
    const { headers } = request;
    const origin = this.address.publicOrigin(headers);
    if (!this.isSetUp) return failure("not_set_up");
    // The cookie has to be set where the provider sends people back to.
    if (!this.address.isPublic(headers))
      return redirect(`${origin}/api/oidc/start${new URL(request.url).search}`);
    const begun = await this.provider.begin(origin + CALLBACK_PATH).catch((error) => this.report(error));
    if (!begun) return failure("provider_away");
    const attempt: Attempt = {
      ...begun.challenge,
      expiresAt: Date.now() + ATTEMPT_SECONDS * 1000,
      inviteHash: invite && hashOfCode(invite),
      next,
    };
    const sealed = this.services.vault.seal(JSON.stringify(attempt));
    return redirect(begun.url, [this.address.cookie(headers, sealed, ATTEMPT_SECONDS, COOKIE)]);
  }

  async finish({ headers, url }: Request): Promise<Response> {
    const sealed = this.address.readCookie(headers, COOKIE) ?? null;
    const attempt: Attempt | null = JSON.parse(this.services.vault.unseal(sealed) ?? "null");
    if (!this.isSetUp) return failure("not_set_up");
    if (!attempt || !(attempt.expiresAt > Date.now())) return failure("expired");
    const callback = new URL(this.address.publicOrigin(headers) + CALLBACK_PATH + new URL(url).search);
    const identity = await this.provider.finish(callback, attempt).catch((error) => this.report(error));
    if (!identity) return failure("provider_refused");
    const person = await this.personOf(identity, attempt.inviteHash).catch((error: unknown) => {
      if (!isRefused(error)) throw error;
      return "full" as const;
    });
    if (typeof person === "string") return failure(person);
    if (person.disabled) return failure("disabled");
    const cookies = [
      await this.signIns.signIn(headers, person.id),
      this.address.cookie(headers, "", 0, COOKIE),
    ];
    return redirect(attempt.next, cookies);
  }

  private async personOf(identity: Identity, inviteHash?: string): Promise<Person | SignInFailure> {
    const { db, config, signals } = this.services;
    const known = await userOfSubject(db, identity.issuer, identity.subject);
    if (known) return known;
    const domain = /@([^@]+)$/.exec(identity.email ?? "")?.[1]?.toLowerCase();
    const person = await db.transaction(async (tx): Promise<Person | SignInFailure> => {
      const invite = inviteHash ? await takeCode(tx, "invite", inviteHash) : undefined;
      if (invite) return enrol(tx, identity, invite.role);
      if (domain && config.WEFT_OIDC_DOMAINS.includes(domain)) return enrol(tx, identity, "member");
      return inviteHash ? "invite_used" : "not_invited";
    });
    if (typeof person !== "string") signals.send("all");
    return person;
  }

  private report(error: unknown): undefined {
    const { error: said, cause } = Object(error);
    const why = [describeError(error), said, cause instanceof Error && cause.message]
      .filter(Boolean)
      .join(": ");
    this.services.logger.warn({ why }, "single sign-on failed");
    return undefined;
  }
}

/** A name that is taken gets a number: it never stands for the person who has it. */
async function enrol(db: Db, { issuer, subject, name }: Identity, role: Person["role"]): Promise<Person> {
  const cleaned = name.toWellFormed().replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, " ");
  const base = headOf(cleaned.trim(), LIMITS.nameChars - 5).trim() || "Someone";
  for (let number = 1; ; number++) {
    const user = {
      name: number > 1 ? `${base} ${number}` : base,
      role,
      oidc_issuer: issuer,
      oidc_subject: subject,
    };
    const person = (await insertUser(db, user)) ?? (await userOfSubject(db, issuer, subject));
    if (person) return person;
  }
}

function redirect(location: string, cookies: string[] = []): Response {
  const headers = new Headers({ location });
  for (const cookie of cookies) headers.append("set-cookie", cookie);
  return new Response(null, { status: 303, headers });
}

function failure(why: SignInFailure): Response {
  return redirect(`/sign-in?failed=${why}`);
}
