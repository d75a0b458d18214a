import { type NextRequest, NextResponse } from "next/server";
import { errorResponse } from "./api/operation";
import { runtime } from "./runtime";

/** Stands before every page: signs people in, shows the sign-in page to others, and sets the CSP. */
export async function guardPage(request: NextRequest): Promise<Response> {
  const weft = runtime();
  const { access } = weft;
  const token = request.nextUrl.searchParams.get("token");
  try {
    access.checkAddress(request.headers);
    if (token !== null && access.isToken(token)) {
      const target = request.nextUrl.clone();
      target.searchParams.delete("token");
      const headers = { "set-cookie": await access.signIn(request.headers), "cache-control": "no-store" };
      return NextResponse.redirect(target, { status: 303, headers });
    }

    const policy = contentSecurityPolicy();
    const forwarded = new Headers(request.headers);
    forwarded.set("content-security-policy", policy);
    const init = {
      request: { headers: forwarded },
      headers: {
        "content-security-policy": policy,
        "referrer-policy": "same-origin",
        "x-content-type-options": "nosniff",
      },
    };
    if (await access.isAuthorised(request.headers)) return NextResponse.next(init);
    return NextResponse.rewrite(new URL(token === null ? "/sign-in" : "/sign-in?wrong=1", request.url), {
      ...init,
      status: 401,
    });
  } catch (error) {
    return errorResponse(error, weft, "page");
  }
}

/** Images may come from anywhere, because the page loads a remote one only on a click. */
function contentSecurityPolicy(): string {
  const forHotReload = process.env.NODE_ENV === "development" ? " 'unsafe-eval'" : "";
  return [
    "default-src 'self'",
    `script-src 'self' 'nonce-${btoa(crypto.randomUUID())}'${forHotReload}`,
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data: https: http:",
    "font-src 'self' data:",
    "object-src 'none'",
    "frame-src 'none'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join("; ");
}
