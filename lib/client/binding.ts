import { BINDING_HEADER, DOWNLOAD_KEY, downloadKeyOf } from "@/lib/protocol/choices";
import { randomId } from "./random-id";

// The secret that goes with the cookie. It lies in local storage, which another port can't read.

const KEY = "weft-binding";

let atLoad: string | undefined;

/** Empty where the browser has no storage, which leaves the cookie to stand alone. */
function binding(): string {
  try {
    if (!localStorage.getItem(KEY)) localStorage.setItem(KEY, randomId() + randomId());
    const secret = localStorage.getItem(KEY) ?? "";
    atLoad ??= secret;
    return secret;
  } catch {
    return "";
  }
}

export function bindingHeaders(): Record<string, string> {
  const secret = binding();
  return secret ? { [BINDING_HEADER]: secret } : {};
}

/** An address of the API as a link or an `img` can use it. */
export function downloadUrl(path: string): string {
  const secret = path.startsWith("/api/sessions/") && binding();
  return secret ? `${path}${path.includes("?") ? "&" : "?"}${DOWNLOAD_KEY}=${downloadKeyOf(secret)}` : path;
}

export function forgetBinding(): void {
  localStorage.removeItem(KEY);
}

/** This tab or another has signed out since the page loaded, so nothing more may be stored for its person. */
export function hasSignedOut(): boolean {
  return binding() !== (atLoad ?? "");
}
