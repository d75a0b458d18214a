import { ArrowLeft, FileText, Folder } from "lucide-react";
import type { ReactNode } from "react";
import { address } from "@/lib/client/api";
import type { Panel } from "@/lib/client/chat-store";
import type { FileEntry } from "@/lib/protocol/files";
import { formatBytes } from "@/lib/view/format";
import { Row } from "../../files/row";
import { CODE, Revealed } from "../../tools/revealed";
import { IconButton } from "../../ui/button";
import { Empty, ErrorText, Loading } from "../../ui/states";
import { useFetched } from "../../ui/use-fetched";
import { useChat, useChatState } from "../chat-context";
import { FileView } from "./file-view";
import { useLiveRevision } from "./use-live-revision";

export function FilesTab({ panel: { file, folder = "" } }: { panel: Panel }): ReactNode {
  const chat = useChat();
  const root = useChatState(({ session }) => session?.workspace);
  const path = file?.path ?? folder;
  const heading = (
    <>
      {path && (
        <IconButton
          icon={ArrowLeft}
          label="Back"
          data-repeatable
          onClick={() => chat.show({ tab: "files", folder: path.replace(/\/?[^/]*$/, "") })}
        />
      )}
      <p className={`min-w-0 flex-1 basis-24 text-muted ${CODE}`}>
        <Revealed text={path || (root ?? "")} />
      </p>
    </>
  );
  if (file?.path) return <FileView key={path} place={file} heading={heading} />;
  return (
    <>
      <div className="mb-3 flex min-h-8 items-center gap-2">{heading}</div>
      <Listing path={path} />
    </>
  );
}

function Listing({ path }: { path: string }): ReactNode {
  const chat = useChat();
  const { data, error, stale } = useFetched(
    address("/api/sessions/{id}/files", { id: chat.id, query: { path: path || "." } }),
    useLiveRevision(),
    { onFocus: true },
  );
  if (stale) return <Loading what="files" />;
  if (!data) return <ErrorText>{error}</ErrorText>;
  if (data.entries.length === 0)
    return <Empty title="No files here" text="What the agent writes and what you attach shows here." />;
  function open({ name, type }: FileEntry): void {
    const own = path ? `${path}/${name}` : name;
    chat.show(type === "file" ? { tab: "files", file: { path: own } } : { tab: "files", folder: own });
  }
  return (
    <ul>
      {data.entries.map((entry) => (
        <Row
          key={entry.name}
          icon={entry.type === "file" ? FileText : Folder}
          name={entry.name}
          detail={entry.type === "file" ? formatBytes(entry.size) : undefined}
          onClick={() => open(entry)}
        />
      ))}
      {data.truncated && <li className="p-2 text-muted text-sm">The folder holds more than is listed.</li>}
    </ul>
  );
}
