import { memo, type ReactNode, useMemo, useState } from "react";
import { type MarkdownToken, parseMarkdown, StreamingMarkdown } from "@/lib/view/markdown/parse";
import { renderToken } from "./tokens";
import { useUnfinished } from "./use-unfinished";

/** Beyond this, parsing would hold up the page. */
const MAX_CHARS = 200_000;

interface MarkdownProps {
  text: string;
  streaming?: boolean;
  /** In a file, unlike in a reply, a line's end is no break. */
  isDocument?: boolean;
}

export function Markdown({ text, streaming = false, isDocument = false }: MarkdownProps): ReactNode {
  const [parser] = useState(() => new StreamingMarkdown());
  const close = useUnfinished(streaming)?.closeOpenMarkup;
  const tokens = useMemo(() => {
    try {
      if (text.length <= MAX_CHARS)
        return streaming ? parser.parse(text, close) : parseMarkdown(text, { isDocument });
    } catch {
      // Nesting too deep for the parser; the text is shown as it is.
    }
    return undefined;
  }, [text, streaming, isDocument, parser, close]);

  if (!tokens) return <div className="prose whitespace-pre-wrap">{text}</div>;
  return (
    <div className="prose">
      {tokens.map((token, position) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: blocks are only ever added at the end
        <MarkdownBlock key={position} token={token} streaming={streaming} />
      ))}
    </div>
  );
}

/** A delta renders its own block only. At the end, references get their definitions, and a diagram left open is drawn. */
const MarkdownBlock = memo(
  ({ token, streaming }: { token: MarkdownToken; streaming: boolean }): ReactNode =>
    renderToken(token, { depth: 0, streaming, isInLink: false }),
  (before, after) =>
    before.token.raw === after.token.raw &&
    (after.streaming
      ? before.streaming
      : before.token === after.token || (before.streaming && !/\[|mermaid/.test(after.token.raw))),
);
