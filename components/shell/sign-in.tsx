"use client";

import type { ReactNode } from "react";
import { Button } from "../ui/button";
import { Field, Input } from "../ui/fields";
import { ErrorText } from "../ui/states";

export function SignIn({ wrongToken }: { wrongToken: boolean }): ReactNode {
  return (
    <main className="flex min-h-dvh">
      <title>Sign in · Weft</title>
      <form className="m-auto w-full max-w-md space-y-4 p-6">
        <img src="/icon.svg" alt="" width={36} height={36} />
        <h1 className="font-semibold text-xl">Sign in to Weft</h1>
        <p className="prose text-muted text-sm">
          Open the link that Weft printed when it started, or paste the access token. The token is in the file{" "}
          <code>token</code> in Weft's data folder (<code>~/.weft/token</code> unless you moved it), or in{" "}
          <code>WEFT_TOKEN</code> if that is set.
        </p>
        <Field label="Access token">
          {(control) => <Input {...control} name="token" type="password" required />}
        </Field>
        <ErrorText>{wrongToken ? "That isn't this server's token." : undefined}</ErrorText>
        <Button type="submit" variant="primary">
          Sign in
        </Button>
      </form>
    </main>
  );
}
