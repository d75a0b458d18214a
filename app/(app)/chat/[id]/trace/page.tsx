import type { ReactNode } from "react";
import { InspectorPage } from "@/components/inspector/inspector-page";

export default async function Page({ params }: { params: Promise<{ id: string }> }): Promise<ReactNode> {
  const { id } = await params;
  return <InspectorPage key={id} id={id} />;
}
