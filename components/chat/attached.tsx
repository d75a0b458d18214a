import { FileText } from "lucide-react";
import type { ReactNode } from "react";
import { downloadUrl } from "@/lib/client/binding";
import type { Attachment } from "@/lib/protocol/messages";
import { formatBytes } from "@/lib/view/format";
import { buttonStyle } from "../ui/button";
import { useIsLink } from "./use-access";

export function Attached({ attachment: { url, name, size, path } }: { attachment: Attachment }): ReactNode {
  const isOutOfReach = useIsLink() && path;
  return (
    <a
      href={isOutOfReach ? undefined : downloadUrl(url)}
      target="_blank"
      rel="noreferrer"
      title={path ?? name}
      className={path ? `${buttonStyle()} max-w-72` : "rounded-xl"}
    >
      {path ? (
        <>
          <FileText size={15} className="shrink-0" /> <span className="truncate">{name}</span>
          <span className="shrink-0 font-normal text-muted">{formatBytes(size)}</span>
        </>
      ) : (
        <img src={downloadUrl(url)} alt={name} className="size-32 rounded-xl border object-cover" />
      )}
    </a>
  );
}
