import { decodeNamedCharacterReference } from "decode-named-character-reference";
import type { Token, Tokens } from "marked";
import { createElement, Fragment, lazy, type ReactNode, Suspense } from "react";
import { known, type MarkdownToken, safeHref } from "@/lib/view/markdown";
import { Scrollable } from "../ui/states";
import { CodeBlock } from "./code-block";
import { RemoteImage } from "./remote-image";

const Maths = lazy(() => import("./maths"));
const MAX_DEPTH = 40;

/** Tokens become React elements and never a string of HTML, so no text can become markup. */
export function renderToken(token: MarkdownToken, depth: number): ReactNode {
  if (depth > MAX_DEPTH) return token.raw;
  const inside = (tokens: Token[] | undefined): ReactNode =>
    all(known(tokens).map((child) => renderToken(child, depth + 1)));
  switch (token.type) {
    case "paragraph":
      return <p dir="auto">{inside(token.tokens)}</p>;
    case "heading":
      return createElement(`h${Math.min(token.depth + 1, 6)}`, { dir: "auto" }, inside(token.tokens));
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return createElement(token.type, null, inside(token.tokens));
    case "hr":
    case "br":
      return createElement(token.type);
    case "list":
      return createElement(
        token.ordered ? "ol" : "ul",
        { start: token.start === "" ? undefined : token.start, dir: "auto" },
        inside(token.items),
      );
    case "list_item":
      return <li>{inside(token.tokens)}</li>;
    case "checkbox":
      return (
        <input
          type="checkbox"
          disabled
          checked={token.checked}
          aria-label={token.checked ? "Done" : "To do"}
          className="mr-1.5"
        />
      );
    case "table":
      return renderTable(token, inside);
    case "code":
      return <CodeBlock code={token.text} language={token.lang?.split(/\s/)[0] ?? ""} />;
    case "codespan":
      return <code>{token.text}</code>;
    case "math":
      return (
        <Suspense fallback={<span className={token.display ? "block text-center" : ""}>{token.text}</span>}>
          <Maths tex={token.text} display={token.display} />
        </Suspense>
      );
    case "link": {
      const href = safeHref(decodeEntities(token.href));
      if (!href) return inside(token.tokens);
      return (
        <a
          href={href}
          title={href}
          target={href.startsWith("/") ? undefined : "_blank"}
          rel="noopener noreferrer"
        >
          {inside(token.tokens)}
        </a>
      );
    }
    case "image":
      return <RemoteImage key={token.href} src={decodeEntities(token.href)} alt={token.text} />;
    case "text":
      return token.tokens ? inside(token.tokens) : decodeEntities(token.text);
    case "escape":
      return token.text;
    case "html":
      return token.raw;
    case "space":
    case "def":
      return null;
  }
}

/** Children by position, which needs no keys. */
function all(children: ReactNode[]): ReactNode {
  return createElement(Fragment, null, ...children);
}

function renderTable({ header, rows }: Tokens.Table, inside: (tokens: Token[]) => ReactNode): ReactNode {
  const row = (cells: Tokens.TableCell[]): ReactNode => (
    <tr>
      {all(
        cells.map((cell) =>
          createElement(
            cell.header ? "th" : "td",
            { style: { textAlign: cell.align ?? undefined } },
            inside(cell.tokens),
          ),
        ),
      )}
    </tr>
  );
  return (
    <Scrollable label="Table" className="">
      <table>
        <thead>{row(header)}</thead>
        <tbody>{all(rows.map(row))}</tbody>
      </table>
    </Scrollable>
  );
}

function decodeEntities(text: string): string {
  return text.replace(
    /&(?:#(\d{1,7})|#x([\da-f]{1,6})|(\w{2,32}));/gi,
    (whole, decimal?: string, hex?: string, name?: string) => {
      if (name) return decodeNamedCharacterReference(name) || whole;
      const code = decimal ? Number(decimal) : Number.parseInt(hex ?? "", 16);
      return code > 0 && code <= 0x10ffff ? String.fromCodePoint(code) : whole;
    },
  );
}
