import type { ReactNode } from "react";
import { CODE, Revealed, STORED_ORDER } from "./revealed";

/** Every argument in full, with strings as they are and not as JSON. */
export function CallArguments({ input }: { input: Record<string, unknown> }): ReactNode {
  const fields = Object.entries(input);
  if (fields.length === 0) return <p className="text-muted text-sm">No arguments.</p>;
  return (
    <dl className="space-y-2">
      {fields.map(([name, value]) => (
        <div key={name}>
          <dt className="text-muted text-xs">
            <Revealed text={name} />
          </dt>
          <dd className={`${CODE} ${name === "cmd" ? STORED_ORDER : ""}`}>
            <Revealed text={typeof value === "string" ? value : JSON.stringify(value, null, 2)} />
          </dd>
        </div>
      ))}
    </dl>
  );
}
