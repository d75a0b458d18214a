const GOOGLE = /^(https:\/\/)?accounts\.google\.com$/;

/** Why an address among an OpenID provider's claims doesn't show that its person belongs to its domain, if it doesn't. */
export function doubtAboutEmail(claims: Record<string, unknown>): string | undefined {
  const { iss, email, email_verified, xms_edov, hd } = claims;
  if (typeof email !== "string") return "the provider sent no email address";
  // Entra ID never sends the first. The second says that the account's tenant owns the domain.
  if (![email_verified, xms_edov].some((claim) => /^(true|1)$/i.test(String(claim))))
    return "the provider sent neither email_verified nor xms_edov as true";
  // Anyone who once got mail at an address can make a private Google account with it, and keeps that.
  if (GOOGLE.test(String(iss)) && !hd && !/@gmail\.com$/i.test(email))
    return "it is a private Google account, and none of the domain's Workspace";
  return undefined;
}
