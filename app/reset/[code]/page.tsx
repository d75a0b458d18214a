import type { ReactNode } from "react";
import { DeadLink } from "@/components/people/dead-link";
import { ResetPage } from "@/components/people/reset-page";
import { INVALID_CODE } from "@/lib/protocol/choices";
import { runtime } from "@/lib/server/runtime";

export default async function Page({ params }: { params: Promise<{ code: string }> }): Promise<ReactNode> {
  const { code } = await params;
  const name = (await runtime().accounts.describeCode("reset", code))?.name;
  return name ? <ResetPage code={code} name={name} /> : <DeadLink text={INVALID_CODE.reset} />;
}
