import type { ReactNode } from "react";
import { address } from "@/lib/client/api";
import { downloadUrl } from "@/lib/client/binding";
import { formatBytes } from "@/lib/view/format";
import { useChat } from "../chat-context";
import { useIsLink } from "../use-access";

export function KeptOutputLink({ name, bytes }: { name: string; bytes: number }): ReactNode {
  const { id } = useChat();
  if (useIsLink()) return null;
  return (
    <p className="px-3 py-2 text-muted text-xs">
      The middle is left out here.{" "}
      <a
        href={downloadUrl(address("/api/sessions/{id}/outputs/{name}", { id, name }))}
        target="_blank"
        rel="noreferrer"
        className="text-accent underline"
      >
        Open the whole output
      </a>{" "}
      ({formatBytes(bytes)})
    </p>
  );
}
