import { createHash, createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { Refused } from "@/lib/protocol/errors";
import { addSignIn, hasSignIn, revokeSignIns } from "@/lib/store/instances/installation";
import type { Services } from "./services";

const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|\[::1\])$/;
const HOST_HEADER = /^([\w.-]+|\[[\da-f:]+\])(:\d+)?$/i;
const COOKIE_SECONDS = 400 * 24 * 3600;

/** Who may use this server: the Host and Origin checks, the token, and sign-ins. */
export class Access {
  /** Cookies ignore ports, so each installation on a machine needs its own name. */
  private readonly cookieName: string;
  private readonly publicUrl: URL | undefined;

  constructor(
    private readonly services: Services,
    readonly token: string,
    installationId: string,
  ) {
    this.cookieName = `weft_${installationId.slice(0, 8)}`;
    this.publicUrl = services.config.WEFT_PUBLIC_URL ? new URL(services.config.WEFT_PUBLIC_URL) : undefined;
  }

  /** Weft's host and port as the browser knows them. It refuses DNS rebinding. */
  checkHost(headers: Headers): string {
    const host = headers.get("host") ?? "";
    const hostname = HOST_HEADER.test(host) ? URL.parse(`http://${host}`)?.hostname : undefined;
    if (!hostname || !(LOOPBACK.test(hostname) || hostname === this.publicUrl?.hostname)) {
      throw new Refused(
        403,
        "forbidden_host",
        "Weft doesn't answer to this host name. To use it, set WEFT_PUBLIC_URL to its address.",
      );
    }
    // A proxy may pass the host on without its port.
    return host === this.publicUrl?.hostname ? this.publicUrl.host : host;
  }

  /** Also refuses requests from other sites or other ports. */
  checkAddress(headers: Headers): void {
    this.checkHost(headers);
    const host = headers.get("host");
    const given = headers.get("origin");
    if (given === null) return;
    const origin = URL.parse(given);
    const isOwn =
      origin !== null &&
      /^https?:$/.test(origin.protocol) &&
      origin.host === URL.parse(`${origin.protocol}//${host}`)?.host;
    const isPublic = host === this.publicUrl?.hostname && given === this.publicUrl.origin;
    if (!isOwn && !isPublic)
      throw new Refused(403, "forbidden_origin", "Requests from another origin aren't allowed.");
  }

  isToken(candidate: string): boolean {
    const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
    return timingSafeEqual(digest(candidate.trim()), digest(this.token));
  }

  async isAuthorised(headers: Headers): Promise<boolean> {
    const bearer = /^Bearer\s+(.+)$/i.exec(headers.get("authorization") ?? "")?.[1];
    if (bearer !== undefined) return this.isToken(bearer);
    const hash = this.signInOf(headers);
    return hash !== undefined && hasSignIn(this.services.db, hash);
  }

  /** Returns the Set-Cookie value of a new sign-in. */
  async signIn(headers: Headers): Promise<string> {
    const value = randomBytes(32).toString("base64url");
    await addSignIn(this.services.db, this.hashOf(value));
    return this.cookie(headers, value, COOKIE_SECONDS);
  }

  /** Returns the Set-Cookie value that clears the cookie. */
  async signOut(headers: Headers, everywhere: boolean): Promise<string> {
    const hash = this.signInOf(headers);
    if (everywhere || hash) await revokeSignIns(this.services.db, everywhere ? undefined : hash);
    this.services.signals.send("all");
    return this.cookie(headers, "", 0);
  }

  private signInOf(headers: Headers): string | undefined {
    const value = new RegExp(`(?:^|;\\s*)${this.cookieName}=([\\w-]+)`).exec(
      headers.get("cookie") ?? "",
    )?.[1];
    return value && this.hashOf(value);
  }

  /** Keyed with the token, so that a new token ends every sign-in. */
  private hashOf(value: string): string {
    return createHmac("sha256", this.token).update(value).digest("hex");
  }

  private cookie(headers: Headers, value: string, seconds: number): string {
    const secure =
      this.publicUrl?.protocol === "https:" && headers.get("host")?.startsWith(this.publicUrl.hostname);
    return `${this.cookieName}=${value}; Path=/; Max-Age=${seconds}; HttpOnly; SameSite=Lax${secure ? "; Secure" : ""}`;
  }
}
