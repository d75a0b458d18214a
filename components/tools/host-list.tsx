import { Globe } from "lucide-react";
import type { ReactNode } from "react";
import { CODE } from "./revealed";

/** The exact hosts that a call asks for. */
export function HostList({ hosts }: { hosts: string[] }): ReactNode {
  return (
    <div className="flex gap-1.5 text-sm">
      <Globe size={14} className="mt-1 shrink-0 text-warn" />
      <span className="shrink-0">Reaches</span>
      <ul aria-label="Hosts" className="flex min-w-0 flex-wrap gap-1">
        {hosts.map((host) => (
          <li key={host} className={`rounded bg-tint px-1 ${CODE}`}>
            {host}
          </li>
        ))}
      </ul>
    </div>
  );
}
