import type { ReactNode } from "react";
import { attempt } from "@/lib/client/actions";
import { signOut } from "@/lib/client/sign-out";
import { Button } from "../ui/button";

export function SignOutButtons(): ReactNode {
  return (
    <div className="flex flex-wrap items-center gap-2">
      <Button onClick={() => attempt(signOut(false))}>Sign out</Button>
      <Button variant="quiet" onClick={() => attempt(signOut(true))}>
        Sign out everywhere
      </Button>
      <p className="basis-full text-muted text-xs">This deletes your unsent drafts from this browser.</p>
    </div>
  );
}
