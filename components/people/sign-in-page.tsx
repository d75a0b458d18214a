"use client";

import type { ReactNode } from "react";
import { api } from "@/lib/client/api";
import { SIGN_IN_FAILURES, type SignInFailure } from "@/lib/protocol/choices";
import { Button } from "../ui/button";
import { Field, type Fields, Input } from "../ui/fields";
import { ErrorText } from "../ui/states";
import { connectSingleSignOn, Entrance, EntranceForm, NameField, SingleSignOnButtons } from "./entrance";

interface SignInPageProps {
  failure: SignInFailure | undefined;
  hasPasswords: boolean;
  hasSingleSignOn: boolean;
}

/** The sign-in page stands in for the page that was asked for, so a reload leads there. */
export function SignInPage({ failure, hasPasswords, hasSingleSignOn }: SignInPageProps): ReactNode {
  const isForTeam = hasPasswords || hasSingleSignOn;
  const tokenForm = <TokenForm isWrong={failure === "token"} isOnlyWay={!isForTeam} />;
  async function signIn({ name = "", password = "" }: Fields): Promise<void> {
    await api("POST", "/api/sign-in", { body: { name, password } });
    if (failure === "has_password") await connectSingleSignOn(password);
    else if (failure) location.replace(location.pathname);
    else location.reload();
  }
  return (
    <Entrance title="Sign in to Weft">
      {failure && failure !== "token" && <ErrorText>{SIGN_IN_FAILURES[failure]}</ErrorText>}
      {hasSingleSignOn && <SingleSignOnButtons />}
      {hasPasswords && (
        <EntranceForm action="Sign in" onSubmit={signIn}>
          <NameField />
          <Field label="Password" hint="If you forgot it, an admin can give you a reset link.">
            {(control) => (
              <Input {...control} name="password" type="password" autoComplete="current-password" required />
            )}
          </Field>
        </EntranceForm>
      )}
      {isForTeam ? (
        <details open={failure === "token"} className="border-t pt-2">
          <summary className="py-2 text-muted text-sm touch:py-3">Use the server's token</summary>
          {tokenForm}
        </details>
      ) : (
        tokenForm
      )}
    </Entrance>
  );
}

function TokenForm({ isWrong, isOnlyWay }: { isWrong: boolean; isOnlyWay: boolean }): ReactNode {
  return (
    <form className="space-y-4">
      <p className="prose text-muted text-sm">
        Open the link that Weft printed when it started, or paste the access token. The token is in the file{" "}
        <code>token</code> in Weft's data folder (<code>~/.weft/token</code> unless you moved it), or in{" "}
        <code>WEFT_TOKEN</code> if that is set.
      </p>
      <Field label="Access token">
        {(control) => <Input {...control} name="token" type="password" required />}
      </Field>
      <ErrorText>{isWrong ? SIGN_IN_FAILURES.token : undefined}</ErrorText>
      <Button type="submit" variant={isOnlyWay ? "primary" : "outline"}>
        {isOnlyWay ? "Sign in" : "Continue as the owner"}
      </Button>
    </form>
  );
}
