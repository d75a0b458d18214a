import { parseJson, parseObject } from "@/lib/common/json";

const EMPTY_OBJECT = /^\s*\{\s*\}\s*/;
const FURTHER_ARGUMENT = /^\s*,?\s*"/;
const SURPLUS_CHARS = 1000;
const BEFORE_A_KEY = /^\s*\{\s*$/;

/**
 * Reads a call's arguments as they stream, and passes them on as valid JSON wherever the meaning is
 * plain: control characters in strings are escaped, and trailing commas and a leading `{}` go.
 */
export class CallArguments {
  /** What came and isn't passed on yet: the start until a key shows, or a comma until a value does. */
  private held = "";
  private depth = 0;
  private inString = false;
  private escaped = false;
  private started = false;
  /** The outermost object has closed. */
  ended = false;
  /** What came after it. */
  private surplus = "";

  /** `takesArguments` is false for a tool that has none, whose `{}` is whole at once. */
  constructor(private readonly takesArguments: boolean) {}

  get heldLength(): number {
    return this.held.length;
  }

  /** Some servers send `{}` before the real arguments, so only what follows it can tell. */
  get isEmptySoFar(): boolean {
    return this.takesArguments && !this.started && EMPTY_OBJECT.test(this.held);
  }

  /** Whether anything but a repeat of the arguments, or stray brackets, followed them. */
  wasOverrun(shown: string): boolean {
    const compact = (text: string): string => text.replace(/\s/g, "");
    return /[{,]\s*"/.test(this.surplus) && !compact(shown).startsWith(compact(this.surplus));
  }

  /** Returns the text that is ready to be shown. */
  feed(piece: string): string {
    if (this.ended) {
      this.surplus = (this.surplus + piece).slice(0, SURPLUS_CHARS);
      return "";
    }
    if (this.started) return this.mend(piece);
    this.held = (this.held + piece).replace(/^(\s*\{\s*\}\s*)+(?=\{)/, "");
    if (!this.held.trimStart().startsWith("{") || BEFORE_A_KEY.test(this.held) || this.isEmptySoFar)
      return "";
    this.started = true;
    return this.mend(this.release());
  }

  /** The rest, once no more will come. Nothing and `null` mean `{}`, and the object may come as a JSON string. */
  finish(): string {
    if (this.started) return this.release();
    if (this.isEmptySoFar && !this.held.replace(EMPTY_OBJECT, "")) return this.release();
    const value = this.held.trim() ? parseJson(this.held) : null;
    const meant = value === null ? "{}" : typeof value === "string" ? value || "{}" : "";
    const written = this.release();
    return parseObject(meant) ? meant : written;
  }

  release(): string {
    const { held } = this;
    this.held = "";
    return held;
  }

  private mend(piece: string): string {
    let ready = "";
    let from = 0;
    const replace = (index: number, text: string): void => {
      ready += piece.slice(from, index) + text;
      from = index + 1;
    };
    for (let index = 0; index < piece.length; index++) {
      const char = piece.charAt(index);
      if (this.inString) {
        // After a backslash, as in a shell's continued line, the backslash was meant as it stands.
        if (char < " ") replace(index, (this.escaped ? "\\" : "") + JSON.stringify(char).slice(1, -1));
        this.inString = this.escaped || char !== '"';
        this.escaped = !this.escaped && char === "\\";
      } else if (char === "," || (this.held && !char.trim())) {
        replace(index, "");
        this.held += char;
      } else {
        const closes = char === "}" || char === "]";
        if (this.held) replace(index, this.release().slice(closes ? 1 : 0) + char);
        this.inString = char === '"';
        if (char === "{" || char === "[") this.depth++;
        this.ended = closes && --this.depth === 0;
        if (!this.ended) continue;
        // Further arguments after a brace that closed too early stay in, so that the call doesn't run without them.
        if (FURTHER_ARGUMENT.test(piece.slice(index + 1))) break;
        this.feed(piece.slice(index + 1));
        return ready + piece.slice(from, index + 1);
      }
    }
    return ready + piece.slice(from);
  }
}
