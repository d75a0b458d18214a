import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { url } from "@/lib/client/api";
import type { Coverage } from "@/lib/protocol/changes";
import { useFetched } from "../ui/use-fetched";

/** Says, before any command has run, that commands in this folder can't be undone. */
export function CoverageNote({ workspace }: { workspace: string }): ReactNode {
  const { data, stale } = useFetched<Coverage>(url`/api/coverage?path=${workspace}`);
  const reason = stale ? undefined : data?.not_covered[0]?.reason;
  if (!reason) return null;
  return (
    <p role="note" className="flex items-center gap-2 px-3 pb-2 text-sm text-warn">
      <TriangleAlert size={14} className="shrink-0" /> {reason} What they change can't be undone.
    </p>
  );
}
