import { openSync } from "node:fs";
import { createInterface } from "node:readline";
import { ReadStream } from "node:tty";

/** What could move the cursor or reorder a line, as its code. Text from models and tools must stay text. */
export function inert(text: string): string {
  return text.replace(
    /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u{${character.charCodeAt(0).toString(16)}}`,
  );
}

export function tell(text: string): void {
  process.stderr.write(`${inert(text)}\n`);
}

/** Standard input may be a pipe, so answers are read from the terminal itself. */
export function openKeyboard(): ReadStream | undefined {
  try {
    return process.stderr.isTTY ? new ReadStream(openSync("/dev/tty", "r")) : undefined;
  } catch {
    return undefined;
  }
}

/** Lines that are typed while nothing is asked are dropped, so that none answers a question unseen. */
export class Keyboard {
  private take: ((line: string | undefined) => void) | undefined;
  private isClosed = false;

  constructor(input: ReadStream) {
    createInterface({ input, terminal: false })
      .on("line", (line) => this.take?.(line.trim()))
      .on("close", () => {
        this.isClosed = true;
        this.take?.(undefined);
      });
  }

  /** `undefined` after Ctrl+D, or once the signal aborts. */
  ask(question: string, signal: AbortSignal): Promise<string | undefined> {
    if (this.isClosed || signal.aborted) return Promise.resolve(undefined);
    process.stderr.write(question);
    return new Promise((resolve) => {
      this.take = resolve;
      signal.addEventListener("abort", () => resolve(undefined), { once: true });
    });
  }
}
