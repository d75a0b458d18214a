import { decodeNamedCharacterReference } from "decode-named-character-reference";
import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { Markdown } from "@/components/markdown/markdown";
import { WorkspaceLinksContext } from "@/components/markdown/workspace-links";

const LINKS = { sessionId: "chat", root: "/project", open() {} };

export function htmlOf(text) {
  return renderToStaticMarkup(
    createElement(WorkspaceLinksContext, { value: LINKS }, createElement(Markdown, { text })),
  );
}

export const textIn = (html) =>
  html
    .replace(/<img[^>]*? alt="([^"]*)"[^>]*>/g, " $1 ")
    .replace(/<[^>]*>/g, "")
    .replace(/&#x27;/g, "'")
    .replace(/&(\w+);/g, (whole, name) => decodeNamedCharacterReference(name) || whole);

/** The elements that carry meaning, and the text between them. Weft's headings are one level down, and its code has a frame. */
export function outlineOf(html, { isWefts = false } = {}) {
  const bare = isWefts
    ? html
        .replace(/<div class="flex items-center pt-1.*?<\/div>/g, "")
        .replace(/<button.*?<\/button>/g, "<img>")
        .replace(/<a [^>]*>(<img [^>]*>)<\/a>/g, "$1")
    : html
        .replace(/<a [^>]*>(<img [^>]*>)<\/a>/g, "$1")
        .replace(/(<\/?h)([1-5])/g, (_, tag, level) => tag + (Number(level) + 1));
  return bare
    .replace(/<tbody><\/tbody>|<!--.*?-->/g, "")
    .replace(/<(\/?)(\w+)([^>]*)>/g, (_, slash, name, rest) => {
      if (/^(div|span|figure|link)$/.test(name)) return "";
      return name === "br" ? " " : `⟦${slash}${name}${/ start="(?!1")\d+"/.exec(rest)?.[0] ?? ""}⟧`;
    })
    .replace(/[^⟦⟧]+/g, textIn)
    .replace(/\s+/g, " ")
    .replace(/ ?(⟦\/?(?:p|li|[ou]l|blockquote|h\w|pre|t\w+|input)\b[^⟧]*⟧) ?/g, "$1")
    .replace(/ (⟦\/code⟧⟦\/pre⟧)/g, "$1")
    .trim();
}
