import Slugger from "github-slugger";
import { type ReactNode, use, useEffect, useMemo, useRef } from "react";
import type { FilePlace } from "@/lib/view/markdown/links";
import { Markdown } from "../markdown/markdown";
import { WorkspaceLinksContext } from "../markdown/workspace-links";

const FRONT_MATTER = /^---\r?\n(\w[\s\S]*?)\r?\n---(?=\r?\n)/;

/** A Markdown file. Its headings get no ids, which could shadow the page's own. */
export function DocumentView({
  text,
  place,
  revision,
}: {
  text: string;
  place: FilePlace;
  revision: string;
}): ReactNode {
  const links = use(WorkspaceLinksContext);
  const own = useMemo(
    () => links && { ...links, document: place.path, revision },
    [links, place.path, revision],
  );
  const content = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const slugger = new Slugger();
    [...(content.current?.querySelectorAll("h2, h3, h4, h5, h6") ?? [])]
      .find(({ textContent }) => slugger.slug(textContent) === place.heading?.toLowerCase())
      ?.scrollIntoView();
  }, [place]);
  return (
    <WorkspaceLinksContext value={own}>
      <div ref={content} className="px-2 pb-4">
        <Markdown text={text.replace(FRONT_MATTER, "```yaml\n$1\n```")} isDocument />
      </div>
    </WorkspaceLinksContext>
  );
}
