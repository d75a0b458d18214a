import type { ReactNode } from "react";
import { attempt } from "@/lib/client/actions";
import { api } from "@/lib/client/api";
import { Button } from "../ui/button";

function signOut(everywhere: boolean): Promise<void> {
  return attempt(api("POST", "/api/sign-out", { everywhere }).then(() => location.assign("/")));
}

export function SignOutButtons(): ReactNode {
  return (
    <div className="flex gap-2">
      <Button onClick={() => signOut(false)}>Sign out</Button>
      <Button variant="quiet" onClick={() => signOut(true)}>
        Sign out everywhere
      </Button>
    </div>
  );
}
