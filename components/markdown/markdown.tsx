import { memo, type ReactNode, useMemo, useState } from "react";
import { type MarkdownToken, parseMarkdown, StreamingMarkdown } from "@/lib/view/markdown";
import { renderToken } from "./tokens";

/** Beyond this, parsing would hold up the page. */
const MAX_CHARS = 200_000;

export function Markdown({ text, streaming = false }: { text: string; streaming?: boolean }): ReactNode {
  const [parser] = useState(() => new StreamingMarkdown());
  const tokens = useMemo(() => {
    try {
      if (text.length <= MAX_CHARS) return streaming ? parser.parse(text) : parseMarkdown(text);
    } catch {
      // Nesting too deep for the parser; the text is shown as it is.
    }
    return undefined;
  }, [text, streaming, parser]);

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

/** A delta renders its own block only. At the end, blocks with references get their definitions. */
const MarkdownBlock = memo(
  ({ token }: { token: MarkdownToken; streaming: boolean }): ReactNode => renderToken(token, 0),
  (before, after) =>
    before.token.raw === after.token.raw &&
    (before.streaming === after.streaming || !after.token.raw.includes("[")),
);
