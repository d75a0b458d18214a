import { X } from "lucide-react";
import type { ReactNode } from "react";
import { clearProblem, useApp } from "@/lib/client/app-store";
import { IconButton } from "../ui/button";
import { Spinner } from "../ui/states";

export function Notices(): ReactNode {
  const online = useApp((app) => app.online);
  const problem = useApp((app) => app.problem);
  const pill = "pointer-events-auto flex items-center gap-2 rounded-xl border bg-raised text-sm shadow-md";
  return (
    <div className="pointer-events-none absolute inset-x-3 top-14 z-20 flex flex-col items-center gap-2">
      <div role="status">
        {!online && (
          <p className={`${pill} px-3 py-1.5 text-warn`}>
            <Spinner /> Reconnecting…
          </p>
        )}
      </div>
      {problem && (
        <div role="alert" className={`${pill} max-w-xl py-1 pr-1 pl-3 text-danger wrap-anywhere`}>
          {problem}
          <IconButton icon={X} label="Dismiss" onClick={clearProblem} />
        </div>
      )}
    </div>
  );
}
