import { Download, FileText, Pencil } from "lucide-react";
import { type ReactNode, Suspense, useEffect, useState } from "react";
import { address } from "@/lib/client/api";
import { downloadUrl } from "@/lib/client/binding";
import type { FilePlace } from "@/lib/view/markdown/links";
import { DocumentView } from "../../files/document-view";
import { Row } from "../../files/row";
import { SourceView } from "../../files/source-view";
import { Button, IconButton, iconButtonStyle } from "../../ui/button";
import { lazyWithRetry, onDemand } from "../../ui/on-demand";
import { Empty, ErrorText, Loading } from "../../ui/states";
import { useFetched } from "../../ui/use-fetched";
import { useChat, useChatState } from "../chat-context";
import { useIsOwner } from "../use-access";
import { useWorkspace } from "../use-workspace";
import { ConvertedView } from "./converted-view";
import { FileEditor, useKeptEdit } from "./file-editor";
import { useLiveRevision } from "./use-live-revision";

const TableView = lazyWithRetry(() => import("../../files/table-view"));
const PdfView = onDemand(() => import("../../files/pdf-view").then((module) => module.PdfView));

const RENDERED = {
  markdown: /\.(md|markdown|mdx)$/i,
  table: /\.[ct]sv$/i,
  svg: /\.svg$/i,
  page: /\.html?$/i,
  converted: /\.(ipynb|(doc|xls|ppt)[xm]?|xlsb|ods)$/i,
};

export function FileView({ place, heading }: { place: FilePlace; heading: ReactNode }): ReactNode {
  const chat = useChat();
  const { path, line } = place;
  const file = { id: chat.id, query: { path } };
  const stamps = useFetched(address("/api/sessions/{id}/files/stamps", file), useLiveRevision(), {
    onFocus: true,
  });
  const own = stamps.stale ? undefined : (stamps.data?.own ?? stamps.error);
  const { data, error, errorCode, stale, reload } = useFetched(
    own ? address("/api/sessions/{id}/files/preview", file) : undefined,
    own,
  );
  // A page or a report may show any file, and most often one beside it.
  const surroundings = `${own} ${stamps.data?.around} ${useChatState(({ view }) => view.lastChangeId)}`;
  const edit = useKeptEdit(path);
  const isOwner = useIsOwner();
  const kind = Object.entries(RENDERED).find(([, ending]) => ending.test(path))?.[0];
  const [showsSource, setShowsSource] = useState(line !== undefined);
  useEffect(() => setShowsSource(place.line !== undefined), [place]);
  // A link can't tell a folder from a file.
  useEffect(() => {
    if (errorCode === "not_a_file") chat.show({ tab: "files", folder: path });
  }, [chat, errorCode, path]);

  function content(): ReactNode {
    if (edit.kept) return <FileEditor path={path} edit={edit.kept} onChange={edit.keep} onClosing={reload} />;
    if (stale || !own) return <Loading what="the file" />;
    if (!data)
      return errorCode === "not_found" ? <Namesakes place={place} /> : <ErrorText>{error}</ErrorText>;
    if (data.type === "image" || (data.type === "binary" && /\.(avif|bmp|ico)$/i.test(path)))
      return <Picture path={path} version={own} />;
    if (/\.pdf$/i.test(path))
      return <PdfView key={own} from={address("/api/sessions/{id}/files/content", file)} />;
    if (kind === "converted" && (data.type !== "text" || (/ipynb$/i.test(path) && !showsSource)))
      return <ConvertedView key={path} path={path} version={own} />;
    if (data.type !== "text") return <Empty title="A binary file" text="Download it to open it." />;
    if (kind === "svg" && !showsSource) return <Picture path={path} version={own} />;
    if (kind === "page" && !showsSource) return <Page path={path} revision={surroundings} />;
    return (
      <>
        {showsSource || !kind || kind === "converted" ? (
          <SourceView text={data.text} path={path} line={line} />
        ) : kind === "markdown" ? (
          <DocumentView text={data.text} place={place} revision={surroundings} />
        ) : (
          <Suspense>
            <TableView text={data.text} isCut={data.truncated} />
          </Suspense>
        )}
        {data.truncated && (
          <p className="pt-2 text-muted text-sm">This is only the start. Download the file for the rest.</p>
        )}
      </>
    );
  }
  return (
    <div className="flex h-full flex-col">
      <div className="mb-3 flex min-h-8 items-center gap-2">
        {heading}
        {isOwner && data?.type === "text" && data.hash && !edit.kept && (
          <IconButton
            icon={Pencil}
            label="Edit this file"
            onClick={() => edit.keep({ text: data.text, hash: data.hash ?? "" })}
          />
        )}
        {kind && data?.type === "text" && !edit.kept && (
          <Button variant="quiet" onClick={() => setShowsSource(!showsSource)}>
            {showsSource ? "Preview" : "Source"}
          </Button>
        )}
        {data && (
          <a
            href={downloadUrl(address("/api/sessions/{id}/files/content", { id: chat.id, query: { path } }))}
            download
            aria-label="Download"
            title="Download"
            className={iconButtonStyle()}
          >
            <Download size={16} />
          </a>
        )}
      </div>
      {content()}
    </div>
  );
}

function Picture({ path, version }: { path: string; version: string }): ReactNode {
  const source = downloadUrl(
    address("/api/sessions/{id}/files/image", {
      id: useChat().id,
      query: { path, v: version },
    }),
  );
  const [failed, setFailed] = useState<string>();
  if (failed === source)
    return <Empty title="This picture can't be drawn" text="The file may be faulty or unfinished." />;
  return (
    <div>
      <img src={source} alt={path} onError={() => setFailed(source)} className="picture" />
    </div>
  );
}

/** Without `allow-same-origin`, the page is a stranger to Weft. Each address is new, so a change loads it again. */
function Page({ path, revision }: { path: string; revision: string }): ReactNode {
  const { data, error } = useFetched(
    address("/api/sessions/{id}/files/page", { id: useChat().id, query: { path } }),
    revision,
  );
  if (!data) return error ? <ErrorText>{error}</ErrorText> : <Loading what="the page" />;
  return (
    <>
      <iframe
        key={data.url}
        title={`Preview of ${path}`}
        src={data.url}
        sandbox="allow-scripts allow-forms"
        referrerPolicy="no-referrer"
        className="min-h-64 flex-1 rounded-lg border bg-[#fff] scheme-light"
      />
      <p className="pt-2 text-muted text-xs">
        The page can load files from the workspace, and nothing from the network.
      </p>
    </>
  );
}

/** Models often name a file without its folders. */
function Namesakes({ place }: { place: FilePlace }): ReactNode {
  const chat = useChat();
  const name = place.path.split("/").at(-1) ?? "";
  const { data } = useWorkspace(
    address("/api/sessions/{id}/files/find", { id: chat.id, query: { q: name } }),
  );
  const paths = data?.paths.filter((path) => path.endsWith(`/${name}`) || path === name) ?? [];
  const [meant, ...rivals] = paths.filter((path) => path.endsWith(`/${place.path}`));
  const only = rivals.length === 0 ? meant : undefined;
  useEffect(() => {
    if (only) chat.show({ tab: "files", file: { ...place, path: only } });
  }, [chat, only, place]);
  if (!data || only) return <Loading what="the file" />;
  return (
    <>
      <p className="px-2 pb-2 text-muted text-sm">
        There is no such file{paths.length > 0 ? ", but these have its name:" : "."}
      </p>
      <ul>
        {paths.map((path) => (
          <Row
            key={path}
            icon={FileText}
            name={path}
            onClick={() => chat.show({ tab: "files", file: { ...place, path } })}
          />
        ))}
      </ul>
    </>
  );
}
