import { createElement, Fragment, type ReactNode, use } from "react";
import { appPlaceOf, splitAtApps } from "@/lib/view/markdown/links";
import { WorkspaceLinksContext } from "./workspace-links";

/** A `localhost` address is the chat's own, so it opens in the Preview tab. */
export function AppLink({ href, children = href }: { href: string; children?: ReactNode }): ReactNode {
  const [openApp, place] = [use(WorkspaceLinksContext)?.openApp, appPlaceOf(href)];
  if (!openApp || !place) return children;
  return (
    <a
      href={href.replace(/^(?!http)/, "http://")}
      title="Open in Preview"
      onClick={(event) => {
        event.preventDefault();
        openApp(place);
      }}
      className="relative text-accent underline"
    >
      {children}
    </a>
  );
}

/** `rest` draws what lies between the addresses. */
export function withAppLinks(text: string, rest: (text: string) => ReactNode = String): ReactNode {
  const pieces = splitAtApps(text).map((piece, index) =>
    index % 2 ? createElement(AppLink, { href: piece }) : rest(piece),
  );
  return pieces.length > 1 ? createElement(Fragment, null, ...pieces) : pieces[0];
}
