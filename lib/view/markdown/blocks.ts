import { Tokenizer, type TokenizerObject, type Tokens } from "marked";
import { fenceAt } from "@/lib/common/fences";

// Where models bend the rules of blocks. To marked, `false` means "as usual".

const BAR = /(?<!\\)\|/g;
const FORMULA = /\\\(.+?\\\)|\$\$[^\s$](?:[^$]*[^\s$])?\$\$/g;
const SHORT_FORMULA = /\$[^\s$](?:[^$]*[^\s$])?\$(?!\d)/g;

const ALERT = /^ {0,3}> ?\[!(note|tip|important|warning|caution)\](?!\()/i;

/** A quote that begins with a marker such as `[!NOTE]` has that word as its `alert`. */
export type QuoteToken = Tokens.Blockquote & { alert?: string };

export const BLOCK_BENDS: TokenizerObject = {
  // HTML is never recognised, so it stays text, and Markdown around it still works.
  html: () => undefined,
  tag: () => undefined,
  // An `=` on a line of a formula doesn't underline a heading.
  lheading: (source) => (/^(.+\n)+? {0,3}(\$\$|\\\[) *\n/.test(source) ? undefined : false),

  // A label's second definition would vanish.
  def(source): undefined | false {
    const label = /^ {0,3}\[([^\]]+)\]:/.exec(source)?.[1]?.toLowerCase();
    return label && label in this.lexer.tokens.links ? undefined : false;
  },

  blockquote(source): QuoteToken | false {
    const [marker, alert] = ALERT.exec(source) ?? [];
    const quote = marker && Tokenizer.prototype.blockquote.call(this, `>${source.slice(marker.length)}`);
    if (!quote) return false;
    return { ...quote, raw: marker + quote.raw.slice(1), alert: alert?.toLowerCase() };
  },

  fences(source): Tokens.Code | false {
    const lines = /^ {0,3}(`{3,}|~{3,})[ \t]*(markdown|r?md|gfm)/i.test(source) ? source.split("\n") : [];
    const fence = fenceAt(lines, 0);
    if (!fence) return false;
    const indent = new RegExp(`^ {0,${fence.indent.length}}`);
    return {
      type: "code",
      raw: lines.slice(0, fence.lines.length + 2).join("\n"),
      lang: fence.info,
      text: fence.lines.map((line) => line.replace(indent, "")).join("\n"),
    };
  },

  table(source): Tokens.Table | undefined {
    const [raw] = this.rules.block.table.exec(source) ?? [];
    if (!raw) return undefined;
    const rows = raw.split("\n");
    const columns = cellCount(rows[1] ?? "");
    const mended = rows.map((row, index) => withinColumns(row, columns, index > 1)).join("\n");
    const table = Tokenizer.prototype.table.call(this, mended);
    return table && { ...table, raw };
  },
};

function cellCount(row: string): number {
  return row
    .trim()
    .replace(/^\||(?<!\\)\|$/g, "")
    .split(BAR).length;
}

/** A bar in a formula or in code would end the cell, and what lies past the last column would be dropped. */
function withinColumns(written: string, columns: number, isBody: boolean): string {
  // With a space before its closing `$`, it would be no formula.
  const spelled = (formula: string): string =>
    formula.replace(/\\?\|/g, (bar) => (bar === "|" ? "\\vert " : "\\Vert ")).replace(/ (?=\$+$)/, "");
  let row = written.replace(FORMULA, spelled);
  if (cellCount(row) > columns) row = row.replace(/`[^`]+`/g, (code) => code.replace(BAR, "\\|"));
  if (cellCount(row) > columns) row = row.replace(SHORT_FORMULA, spelled);
  if (cellCount(row) <= columns || !isBody) return row;
  const cells = row
    .trim()
    .replace(/^\||(?<!\\)\|$/g, "")
    .split(BAR);
  const last = cells.splice(columns - 1).filter((cell, index) => index === 0 || cell.trim());
  return `|${[...cells, last.join("\\|")].join("|")} |`;
}
