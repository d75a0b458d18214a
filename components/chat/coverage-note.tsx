import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { address } from "@/lib/client/api";
import { useFetched } from "../ui/use-fetched";

const NOT_GRANTED =
  "This chat's folder isn't granted to you, so you can't send or open its files. Ask an admin.";

/** Says, before anything is sent, that this folder isn't the reader's to work in, or that commands there can't be undone. */
export function CoverageNote({ workspace }: { workspace: string }): ReactNode {
  const { data, stale, errorCode } = useFetched(address("/api/coverage", { query: { path: workspace } }));
  const reason = stale ? undefined : data?.not_covered[0]?.reason;
  if (!reason && errorCode !== "folder_not_granted") return null;
  return (
    <p role="note" className="flex items-center gap-2 px-3 pb-2 text-sm text-warn">
      <TriangleAlert size={14} className="shrink-0" />
      {reason ? `${reason} What they change can't be undone.` : NOT_GRANTED}
    </p>
  );
}
