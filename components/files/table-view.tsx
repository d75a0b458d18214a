import { type ReactNode, useMemo } from "react";
import { formatCount } from "@/lib/common/text";
import { parseTable } from "@/lib/view/table";
import { Scrollable } from "../ui/states";

const MAX_ROWS = 1000;
const MAX_CELLS = 20_000;
const NUMBER = /^[-+]?[\d.,]*\d%?$/;

/** A CSV file, whose first row is taken for the header. */
export default function TableView({ text, isCut }: { text: string; isCut: boolean }): ReactNode {
  const [header = [], ...rows] = useMemo(() => parseTable(text, isCut), [text, isCut]);
  const shown = rows.slice(0, Math.min(MAX_ROWS, Math.ceil(MAX_CELLS / header.length)));
  const alignment = header.map((_, column) =>
    shown.every((row) => !row[column] || NUMBER.test(row[column].trim()))
      ? "text-right tabular-nums"
      : "text-left",
  );
  const cells = (row: string[], Cell: "th" | "td"): ReactNode =>
    row.map((cell, column) => (
      <Cell
        // biome-ignore lint/suspicious/noArrayIndexKey: a cell is its place
        key={column}
        dir="auto"
        className={`max-w-96 whitespace-pre-wrap px-3 py-1.5 align-top ${alignment[column]}`}
      >
        {cell}
      </Cell>
    ));
  return (
    <>
      <Scrollable label="Table" className="min-h-0 rounded-lg border">
        <table className="w-max min-w-full text-[13px]">
          <thead className="sticky top-0 bg-panel [&_th]:font-semibold">
            <tr>{cells(header, "th")}</tr>
          </thead>
          <tbody>
            {shown.map((row, index) => (
              // biome-ignore lint/suspicious/noArrayIndexKey: a row is its place
              <tr key={index} className="border-t">
                {cells(row, "td")}
              </tr>
            ))}
          </tbody>
        </table>
      </Scrollable>
      {shown.length < rows.length && (
        <p className="pt-2 text-muted text-sm">These are the first {formatCount(shown.length)} rows.</p>
      )}
    </>
  );
}
