import type { ReactNode } from "react";
import { NotFound } from "@/components/shell/not-found";

export default function Page(): ReactNode {
  return (
    <main className="flex h-dvh">
      <title>Not found · Weft</title>
      <NotFound title="There is no such page" />
    </main>
  );
}
