import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { CODE, Revealed, STORED_ORDER } from "./revealed";

/** For a command with `access: "host"`. */
export function OutsideSandboxNote({ gitSetup }: { gitSetup: { path: string; text: string }[] }): ReactNode {
  return (
    <>
      <p className="flex items-center gap-2 text-sm text-warn">
        <TriangleAlert size={14} className="shrink-0" /> It runs outside the sandbox, with your files, your
        keys and the network.
      </p>
      {gitSetup.length > 0 && (
        <p className="text-sm">git would use these hooks and settings, which the agent could have written:</p>
      )}
      {gitSetup.map(({ path, text }) => (
        <figure key={path} className={`rounded-lg border bg-page px-3 py-2 ${CODE} ${STORED_ORDER}`}>
          <figcaption className="text-muted">
            <Revealed text={path} />
          </figcaption>
          <Revealed text={text} />
        </figure>
      ))}
    </>
  );
}
