"use client";

import { useSearchParams } from "next/navigation";
import { type ComponentProps, type ReactNode, useSyncExternalStore } from "react";
import { api } from "@/lib/client/api";
import { isSignInFailure, SIGN_IN_FAILURES } from "@/lib/protocol/choices";
import { LIMITS } from "@/lib/protocol/limits";
import { Button } from "../ui/button";
import { Field, type Fields, fieldsOf, Input } from "../ui/fields";
import { ErrorText } from "../ui/states";
import { useAction } from "../ui/use-action";

/** The frame of the pages that come before an account. */
export function Entrance({
  title,
  text,
  children,
}: {
  title: string;
  text?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  return (
    <main className="flex min-h-dvh">
      <title>{`${title.replace(/ (to )?Weft$/, "")} · Weft`}</title>
      <div className="m-auto w-full max-w-md space-y-4 p-6">
        <img src="/icon.svg" alt="" width={36} height={36} />
        <h1 className="font-semibold text-xl">{title}</h1>
        {text && <p className="text-muted text-sm wrap-anywhere">{text}</p>}
        {children}
      </div>
    </main>
  );
}

/** Before that, a browser would submit a form by itself, with the password in the address. */
function useIsHydrated(): boolean {
  return useSyncExternalStore(
    () => () => {},
    () => true,
    () => false,
  );
}

interface EntranceFormProps {
  action: string;
  /** A submit that succeeds leaves the page. */
  onSubmit(fields: Fields): Promise<void>;
  children: ReactNode;
}

/** The form's fields are uncontrolled, so what was typed or filled in before the scripts loaded is kept. */
export function EntranceForm({ action, onSubmit, children }: EntranceFormProps): ReactNode {
  const { run, busy, error, clear } = useAction();
  const isHydrated = useIsHydrated();
  async function submit(form: HTMLFormElement): Promise<void> {
    await onSubmit(fieldsOf(form));
    // The button stays off while the page changes.
    await new Promise(() => {});
  }
  return (
    <form
      className="space-y-4"
      onChange={clear}
      onSubmit={(event) => {
        event.preventDefault();
        void run(() => submit(event.currentTarget));
      }}
    >
      {children}
      <ErrorText>{error}</ErrorText>
      <Button type="submit" variant="primary" disabled={busy || !isHydrated}>
        {action}
      </Button>
    </form>
  );
}

export function NameField({ hint, ...props }: ComponentProps<"input"> & { hint?: string }): ReactNode {
  return (
    <Field label="Name" hint={hint}>
      {(control) => (
        <Input {...control} name="name" autoComplete="username" autoCapitalize="off" required {...props} />
      )}
    </Field>
  );
}

export function NewPasswordField({ label }: { label: string }): ReactNode {
  return (
    <Field label={label} hint={`${LIMITS.passwordChars} characters or more.`}>
      {(control) => (
        <Input
          {...control}
          name="password"
          type="password"
          autoComplete="new-password"
          minLength={LIMITS.passwordChars}
          required
        />
      )}
    </Field>
  );
}

/** Without an invite, it comes back to the page that was asked for. */
export function SingleSignOnButtons({ invite }: { invite?: string }): ReactNode {
  const isHydrated = useIsHydrated();
  function leave(more = {}): void {
    const query = new URLSearchParams({ ...(invite ? { invite } : { next: location.pathname }), ...more });
    location.assign(`/api/oidc/start?${query}`);
  }
  return (
    <div className="space-y-1">
      <Button className="h-9! w-full touch:h-11!" disabled={!isHydrated} onClick={() => leave()}>
        Continue with single sign-on
      </Button>
      <Button
        variant="quiet"
        className="w-full font-normal!"
        disabled={!isHydrated}
        onClick={() => leave({ other_account: "true" })}
      >
        Use another account
      </Button>
    </div>
  );
}

/** Why single sign-on sent the browser back to this page, if it did. */
export function SingleSignOnFailure(): ReactNode {
  const failed = useSearchParams().get("failed");
  return <ErrorText>{isSignInFailure(failed) ? SIGN_IN_FAILURES[failed] : undefined}</ErrorText>;
}

/** Leaves for the identity provider, which leads back to the account's page. */
export async function connectSingleSignOn(current_password: string | undefined): Promise<void> {
  location.assign((await api("POST", "/api/me/single-sign-on", { body: { current_password } })).url);
}
