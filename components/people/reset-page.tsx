"use client";

import type { ReactNode } from "react";
import { api } from "@/lib/client/api";
import { Entrance, EntranceForm, NameField, NewPasswordField } from "./entrance";

export function ResetPage({ code, name }: { code: string; name: string }): ReactNode {
  return (
    <Entrance title="Set a new password" text="It signs you in here, and out everywhere else.">
      <EntranceForm
        action="Set password"
        onSubmit={({ password = "" }) =>
          api("POST", "/api/reset-password", { body: { code, password } }).then(() => location.replace("/"))
        }
      >
        <NameField value={name} readOnly />
        <NewPasswordField label="New password" />
      </EntranceForm>
    </Entrance>
  );
}
