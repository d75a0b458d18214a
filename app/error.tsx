"use client";

import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Empty } from "@/components/ui/states";

export default function ErrorPage(): ReactNode {
  return (
    <main className="flex h-dvh">
      <title>Error · Weft</title>
      <Empty title="This page broke" text="Everything you saw is stored, and running tasks go on.">
        <Button onClick={() => location.reload()}>Reload</Button>
      </Empty>
    </main>
  );
}
