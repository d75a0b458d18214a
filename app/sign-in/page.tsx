import type { ReactNode } from "react";
import { SignInPage } from "@/components/people/sign-in-page";
import { isSignInFailure } from "@/lib/protocol/choices";
import { runtime } from "@/lib/server/runtime";

export default async function Page({
  searchParams,
}: {
  searchParams: Promise<{ failed?: string }>;
}): Promise<ReactNode> {
  const { failed } = await searchParams;
  const { accounts, singleSignOn } = runtime();
  return (
    <SignInPage
      failure={isSignInFailure(failed) ? failed : undefined}
      hasPasswords={await accounts.hasPasswords()}
      hasSingleSignOn={singleSignOn.isSetUp}
    />
  );
}
