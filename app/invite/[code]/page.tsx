import { headers } from "next/headers";
import type { ReactNode } from "react";
import { DeadLink } from "@/components/people/dead-link";
import { InvitePage } from "@/components/people/invite-page";
import { INVALID_CODE, PERSON_HEADER } from "@/lib/protocol/choices";
import { runtime } from "@/lib/server/runtime";

export default async function Page({ params }: { params: Promise<{ code: string }> }): Promise<ReactNode> {
  const { code } = await params;
  const { accounts, singleSignOn } = runtime();
  if (!(await accounts.describeCode("invite", code))) return <DeadLink text={INVALID_CODE.invite} />;
  const isSignedIn = Boolean((await headers()).get(PERSON_HEADER));
  return <InvitePage code={code} hasSingleSignOn={singleSignOn.isSetUp} isSignedIn={isSignedIn} />;
}
