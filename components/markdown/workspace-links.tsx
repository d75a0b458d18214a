import { createContext, type ReactNode, use, useId, useState } from "react";
import { address, encoded } from "@/lib/client/api";
import { downloadUrl } from "@/lib/client/binding";
import { type FilePlace, placeOf } from "@/lib/view/markdown/links";
import { onDemand } from "../ui/on-demand";

const MissingPicture = onDemand(() => import("./missing-picture").then((module) => module.MissingPicture));

export interface WorkspaceLinks {
  sessionId: string;
  root: string;
  /** The file that is shown, against which its relative links are read. */
  document?: string;
  open(place: FilePlace): void;
}

export const WorkspaceLinksContext = createContext<WorkspaceLinks | undefined>(undefined);

/** Opens a file in the side panel. An address that leads nowhere safe is shown as text. */
export function FileLink({ href, children }: { href: string; children?: ReactNode }): ReactNode {
  const links = use(WorkspaceLinksContext);
  const place = placeOf(href, links?.root ?? "", links?.document);
  if (!place && href && !href.startsWith("#") && children !== href)
    return (
      <>
        {children} ({href})
      </>
    );
  if (!place || !links) return children;
  return (
    <a
      href={`/chat/${links.sessionId}?file=${encoded(place.path)}${place.line ? `&line=${place.line}` : ""}`}
      title={place.path}
      onClick={(event) => {
        if (event.ctrlKey || event.metaKey) return;
        event.preventDefault();
        links.open(place);
      }}
    >
      {children}
    </a>
  );
}

export function FileImage({
  src,
  alt,
  isInLink,
}: {
  src: string;
  alt: string;
  isInLink: boolean;
}): ReactNode {
  const links = use(WorkspaceLinksContext);
  // A browser would reuse the picture that an earlier reply showed under the same name.
  const version = useId();
  const [failures, setFailures] = useState(0);
  const [isMissing, setMissing] = useState(false);
  const place = placeOf(src, links?.root ?? "", links?.document);
  if (!place || !links) return alt || src;
  if (isMissing) return <MissingPicture alt={alt} path={place.path} onRetry={() => setMissing(false)} />;
  const image = (
    <img
      src={downloadUrl(
        address("/api/sessions/{id}/files/image", {
          id: links.sessionId,
          query: { path: place.path, v: version + failures },
        }),
      )}
      alt={alt || place.path}
      onError={() => {
        setFailures(failures + 1);
        setMissing(true);
      }}
      className="picture inline-block max-h-[28rem] max-w-full"
    />
  );
  return isInLink ? image : <FileLink href={src}>{image}</FileLink>;
}
