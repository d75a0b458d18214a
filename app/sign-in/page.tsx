import type { ReactNode } from "react";
import { SignIn } from "@/components/shell/sign-in";

export default async function Page({
  searchParams,
}: {
  searchParams: Promise<{ wrong?: string }>;
}): Promise<ReactNode> {
  return <SignIn wrongToken={"wrong" in (await searchParams)} />;
}
