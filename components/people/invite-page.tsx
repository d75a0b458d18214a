"use client";

import type { ReactNode } from "react";
import { api } from "@/lib/client/api";
import { LIMITS } from "@/lib/protocol/limits";
import {
  Entrance,
  EntranceForm,
  NameField,
  NewPasswordField,
  SingleSignOnButtons,
  SingleSignOnFailure,
} from "./entrance";

interface InvitePageProps {
  code: string;
  hasSingleSignOn: boolean;
  isSignedIn: boolean;
}

export function InvitePage({ code, hasSingleSignOn, isSignedIn }: InvitePageProps): ReactNode {
  return (
    <Entrance
      title="Join Weft"
      text="You are invited to make an account. Your chats are private until you share them."
    >
      {isSignedIn && (
        <p role="note" className="text-sm text-warn">
          This browser is signed in already. The invite works once, so if it is for someone else, send them
          the link instead.
        </p>
      )}
      <SingleSignOnFailure />
      {hasSingleSignOn && <SingleSignOnButtons invite={code} />}
      <EntranceForm
        action="Create account"
        onSubmit={({ name = "", password = "" }) =>
          api("POST", "/api/sign-up", { body: { name, password, code } }).then(() => location.replace("/"))
        }
      >
        <NameField maxLength={LIMITS.nameChars} hint="You sign in with it, and colleagues see it." />
        <NewPasswordField label="Password" />
      </EntranceForm>
    </Entrance>
  );
}
