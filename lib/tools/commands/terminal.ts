import { unlessAborted } from "@/lib/common/abort";

const ESC = "\x1b";
const BELL = "\x07";
/** A control sequence, a title or link, a short escape, or a character that moves the cursor. */
const CONTROL = new RegExp(
  `${ESC}\\[([0-?]*)[ -/]*([@-~])|${ESC}\\][^${BELL}${ESC}\\n]*(?:${BELL}|${ESC}\\\\)?|${ESC}[ -/]*[0-~]?|[\\r\\n\\b${BELL}]`,
  "g",
);
const UNFINISHED = new RegExp(`${ESC}(?:\\[[0-?]*[ -/]*|\\][^${BELL}${ESC}\\n]*${ESC}?|[ -/]*)$`);
const NOT_PLAIN = new RegExp(`[\\r\\b${BELL}${ESC}]`);
const MAX_ROWS = 100;
const MAX_COLUMNS = 10_000;
const MAX_ESCAPE_CHARS = 4000;
/** How long an unfinished line waits to be shown. It grows with each redrawing, so that a progress bar stays cheap. */
const SHOW_AFTER_MS = 250;

/** What a terminal would show of some output. Text is taken out once the cursor has left it. */
class Screen {
  private finished = "";
  private rows = [""];
  private row = 0;
  private column = 0;
  /** What was taken of the first row before it was finished. */
  private taken = "";
  /** A program that moved up this far once is likely to do so again. */
  private rowsKept = 0;
  private unfinishedEscape = "";
  private savedColumn = 0;
  redraws = 0;

  get hasUnshownLine(): boolean {
    return this.rowsKept === 0 && this.rows[0] !== this.taken;
  }

  write(piece: string): void {
    const all = this.unfinishedEscape + piece;
    this.unfinishedEscape = UNFINISHED.exec(all.slice(-MAX_ESCAPE_CHARS))?.[0] ?? "";
    const text = all.slice(0, all.length - this.unfinishedEscape.length);
    if (this.rowsKept > 0 || NOT_PLAIN.test(text) || !text.includes("\n")) this.interpret(text);
    else {
      // Most output is plain lines, which need no look at each.
      const [first, last] = [text.indexOf("\n") + 1, text.lastIndexOf("\n") + 1];
      this.interpret(text.slice(0, first));
      this.finishRows(this.row);
      this.finished += text.slice(first, last);
      this.print(text.slice(last));
    }
    this.finishRows(Math.min(this.row, this.rows.length - 1 - this.rowsKept));
    if (this.column <= MAX_COLUMNS || this.rows.length > 1) return;
    this.finished += this.takeLine();
    [this.rows, this.taken, this.column] = [[""], "", 0];
  }

  takeFinished(): string {
    const { finished } = this;
    this.finished = "";
    return finished;
  }

  /** Output can only grow, so a line that changed after it was taken is given again after a `\r`. */
  takeLine(): string {
    const [line = "", before] = [this.rows[0], this.taken];
    this.taken = line;
    if (line.startsWith(before)) return line.slice(before.length);
    this.redraws++;
    return `\r${line || " "}`;
  }

  takeRest(): string {
    this.finishRows(
      this.rows.findLastIndex(Boolean) + 1 > this.row ? this.rows.findLastIndex(Boolean) : this.row,
    );
    return this.takeFinished() + this.takeLine();
  }

  private finishRows(count: number): void {
    for (let done = 0; done < count; done++, this.row--) {
      this.finished += `${this.takeLine()}\n`;
      this.rows.shift();
      this.taken = "";
    }
  }

  private interpret(text: string): void {
    let position = 0;
    for (const { 0: control, 1: parameter, 2: command, index } of text.matchAll(CONTROL)) {
      this.print(text.slice(position, index));
      position = index + control.length;
      if (command) this.obey(command, Math.min(Number.parseInt(parameter ?? "", 10) || 0, MAX_COLUMNS));
      else if (control === "\n") this.moveTo(this.row + 1, 0);
      else if (control === `${ESC}7` || control === `${ESC}8`)
        this.obey(control.endsWith("7") ? "s" : "u", 0);
      else if (control === "\r") this.column = 0;
      else if (control === "\b") this.moveTo(this.row, this.column - 1);
    }
    this.print(text.slice(position));
  }

  private obey(command: string, parameter: number): void {
    const count = parameter || 1;
    const { row, column, rows } = this;
    const line = rows[row] ?? "";
    if (command === "A" || command === "F") {
      this.rowsKept = Math.min(Math.max(this.rowsKept, rows.length - 1 - row + count), MAX_ROWS);
      this.moveTo(row - count, command === "A" ? column : 0);
    } else if (command === "B" || command === "E")
      this.moveTo(row + Math.min(count, MAX_ROWS), command === "B" ? column : 0);
    else if (command === "C" || command === "D")
      this.moveTo(row, column + (command === "C" ? count : -count));
    else if (command === "s") this.savedColumn = column;
    else if (command === "u") this.moveTo(row, this.savedColumn);
    else if (command === "G") this.moveTo(row, count - 1);
    else if (command === "K")
      rows[row] = [line.slice(0, column), " ".repeat(column) + line.slice(column)][parameter] ?? "";
    else if (command === "J" && parameter === 0) rows.splice(row, rows.length, line.slice(0, column));
  }

  private moveTo(row: number, column: number): void {
    this.row = Math.max(0, row);
    this.column = Math.max(0, Math.min(column, MAX_COLUMNS));
    while (this.rows.length <= this.row) this.rows.push("");
  }

  private print(text: string): void {
    if (!text) return;
    const line = this.rows[this.row] ?? "";
    this.rows[this.row] =
      line.slice(0, this.column).padEnd(this.column) + text + line.slice(this.column + text.length);
    this.column += text.length;
  }
}

export function asTerminalShows(text: string): string {
  const screen = new Screen();
  screen.write(text);
  return screen.takeRest();
}

/** Passes output on as a terminal would show it: without escape codes, and with few states of a progress line. */
export async function* throughTerminal<Result>(
  output: AsyncGenerator<string, Result>,
): AsyncGenerator<string, Result> {
  const screen = new Screen();
  let due: AbortSignal | undefined;
  let reading = output.next();
  while (true) {
    due = screen.hasUnshownLine
      ? (due ?? AbortSignal.timeout(SHOW_AFTER_MS * (1 + screen.redraws)))
      : undefined;
    const next = await (due ? unlessAborted(reading, due) : reading);
    if (next?.done) {
      yield screen.takeRest();
      return next.value;
    }
    if (next) {
      screen.write(next.value);
      yield screen.takeFinished();
      reading = output.next();
    } else yield screen.takeLine();
    if (!next) due = undefined;
  }
}
