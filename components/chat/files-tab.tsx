import { ArrowLeft, Download, FileText, Folder } from "lucide-react";
import { type ReactNode, useState } from "react";
import { url } from "@/lib/client/api";
import type { FileEntry, FilePreview } from "@/lib/protocol/resources";
import { formatBytes } from "@/lib/view/format";
import { Row } from "../files/row";
import { CODE } from "../tools/revealed";
import { buttonStyle, IconButton } from "../ui/button";
import { Empty, ErrorText, Loading } from "../ui/states";
import { useChatState } from "./chat-context";
import { useWorkspace } from "./use-workspace";

export function FilesTab(): ReactNode {
  const session = useChatState((chat) => chat.session);
  const [trail, setTrail] = useState<FileEntry[]>([]);
  const path = trail.map(({ name }) => name).join("/");
  const isFile = trail.at(-1)?.type === "file";
  if (!session) return <Loading what="files" />;
  return (
    <>
      <div className="mb-3 flex min-h-8 items-center gap-2">
        {trail.length > 0 && (
          <IconButton icon={ArrowLeft} label="Back" onClick={() => setTrail(trail.slice(0, -1))} />
        )}
        <p className={`flex-1 text-muted ${CODE}`}>{path || session.workspace}</p>
        {isFile && (
          <a
            href={url`/api/sessions/${session.id}/files/content?path=${path}`}
            download
            className={buttonStyle()}
          >
            <Download size={15} /> Download
          </a>
        )}
      </div>
      {isFile ? (
        <Preview sessionId={session.id} path={path} />
      ) : (
        <Listing sessionId={session.id} path={path} onOpen={(entry) => setTrail([...trail, entry])} />
      )}
    </>
  );
}

function Listing({
  sessionId,
  path,
  onOpen,
}: {
  sessionId: string;
  path: string;
  onOpen(entry: FileEntry): void;
}): ReactNode {
  const { data, error, stale } = useWorkspace<{ entries: FileEntry[]; truncated: boolean }>(
    url`/api/sessions/${sessionId}/files?path=${path || "."}`,
  );
  if (stale) return <Loading what="files" />;
  if (!data) return <ErrorText>{error}</ErrorText>;
  if (data.entries.length === 0)
    return <Empty title="No files here" text="What the agent writes and what you attach shows here." />;
  return (
    <ul>
      {data.entries.map((entry) => (
        <Row
          key={entry.name}
          icon={entry.type === "file" ? FileText : Folder}
          name={entry.name}
          detail={entry.type === "file" ? formatBytes(entry.size) : undefined}
          onClick={() => onOpen(entry)}
        />
      ))}
      {data.truncated && <li className="p-2 text-muted text-sm">The folder holds more than is listed.</li>}
    </ul>
  );
}

function Preview({ sessionId, path }: { sessionId: string; path: string }): ReactNode {
  const { data, error, stale } = useWorkspace<FilePreview>(
    url`/api/sessions/${sessionId}/files/preview?path=${path}`,
  );
  if (stale) return <Loading what="the file" />;
  if (!data) return <ErrorText>{error}</ErrorText>;
  if (data.type === "image")
    return (
      <img
        src={url`/api/sessions/${sessionId}/files/content?path=${path}`}
        alt={path}
        className="rounded-lg border"
      />
    );
  if (data.type !== "text") return <Empty title="A binary file" text="Download it to open it." />;
  return (
    <>
      <pre className={`rounded-lg border bg-panel p-3 ${CODE}`}>{data.text || "(empty)"}</pre>
      {data.truncated && (
        <p className="pt-2 text-muted text-sm">This is only the start. Download the file for the rest.</p>
      )}
    </>
  );
}
