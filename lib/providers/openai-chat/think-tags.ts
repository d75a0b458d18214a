const OPEN = "<think>";
const CLOSE = "</think>";

type Write = (kind: "text" | "thinking", piece: string) => void;

/** Splits off a `<think>` block at the very start of a reply. Later tags are ordinary text. */
export class ThinkTags {
  private phase: "undecided" | "thinking" | "after" | "text" = "undecided";
  private held = "";

  constructor(private readonly write: Write) {}

  feed(piece: string): void {
    const text = this.held + piece;
    this.held = "";
    if (this.phase === "text") this.write("text", text);
    else if (this.phase === "thinking") this.feedThinking(text);
    else if (this.phase === "undecided") this.decide(text);
    else if (text.trim()) this.enter("text", text.trimStart());
  }

  /** Lets go of what might have been the start of a tag. */
  flush(): void {
    if (this.held.trim()) this.write(this.phase === "thinking" ? "thinking" : "text", this.held);
    this.held = "";
  }

  private decide(text: string): void {
    const start = text.trimStart();
    if (start.startsWith(OPEN)) this.enter("thinking", start.slice(OPEN.length));
    else if (OPEN.startsWith(start)) this.held = text;
    else this.enter("text", text);
  }

  private feedThinking(text: string): void {
    const end = text.indexOf(CLOSE);
    if (end >= 0) {
      this.write("thinking", text.slice(0, end));
      this.enter("after", text.slice(end + CLOSE.length));
      return;
    }
    const bracket = text.lastIndexOf("<");
    if (bracket >= 0 && CLOSE.startsWith(text.slice(bracket))) this.held = text.slice(bracket);
    this.write("thinking", text.slice(0, text.length - this.held.length));
  }

  private enter(phase: ThinkTags["phase"], rest: string): void {
    this.phase = phase;
    this.feed(rest);
  }
}
