import { expect, test } from "vitest";
import { doubtAboutEmail } from "./trusted-email";

const google = { iss: "https://accounts.google.com", email_verified: true };

test.each([
  [{ email_verified: true }, true],
  [{ email_verified: "true" }, true],
  [{ email_verified: false }, false],
  [{}, false],
  [{ xms_edov: true }, true],
  [{ xms_edov: "0" }, false],
  [google, false],
  [{ ...google, hd: "team.example" }, true],
])("an address with %j is trusted: %s", (claims, isTrusted) => {
  expect(doubtAboutEmail({ email: "a@team.example", ...claims }) === undefined).toBe(isTrusted);
});
