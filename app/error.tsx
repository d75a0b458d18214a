"use client";

import type { ReactNode } from "react";

/** Every page carries this one along, so it brings no components of its own. */
export default function ErrorPage(): ReactNode {
  return (
    <main className="flex h-dvh flex-col items-center justify-center gap-2 p-8 text-center">
      <title>Error · Weft</title>
      <h2 className="font-semibold text-lg">This page broke</h2>
      <p className="text-muted text-sm">Everything you saw is stored, and running tasks go on.</p>
      <button
        type="button"
        onClick={() => location.reload()}
        className="mt-2 h-11 rounded-lg border bg-raised px-3 font-medium text-sm"
      >
        Reload
      </button>
    </main>
  );
}
