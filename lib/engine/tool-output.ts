import { headOf, omissionNotice, tailOf } from "@/lib/common/text";
import { NO_OUTPUT } from "@/lib/protocol/choices";
import { LIMITS } from "@/lib/protocol/limits";
import type { OmniMessage } from "@/lib/protocol/messages";
import type { Clock, ToolResult } from "./ports";
import { Segment } from "./segment";

const HEAD_CHARS = LIMITS.liveOutputChars;
const TAIL_CHARS = LIMITS.toolOutputChars - HEAD_CHARS;
const NOTE_CHARS = 2000;

/** Streams the head of a tool's output and holds its tail, within the limit and in bounded memory. */
export class ToolOutput {
  private tail = "";
  private tailLength = 0;

  private constructor(
    private readonly segment: Segment,
    private started: boolean,
  ) {}

  static open(tool_call_id: string, clock: Clock): ToolOutput {
    const head = { type: "partial_tool_call_output", event_type: "start", tool_call_id, output: "" } as const;
    return new ToolOutput(new Segment(head, clock), false);
  }

  static resume(segment: Segment): ToolOutput {
    return new ToolOutput(segment, true);
  }

  write(piece: string): OmniMessage[] {
    const room = this.tailLength > 0 ? 0 : HEAD_CHARS - this.segment.length;
    const shown = headOf(piece, room);
    this.tailLength += piece.length - shown.length;
    this.tail += piece.slice(shown.length);
    if (this.tail.length > 4 * TAIL_CHARS) this.tail = tailOf(this.tail, 2 * TAIL_CHARS);
    return shown ? this.show(shown) : [];
  }

  /** The kept tail and the note are the segment's last delta. */
  close({ status, note, ...fields }: ToolResult): OmniMessage[] {
    const { content } = this.segment;
    const soFar = this.tail || content;
    const gap = !soFar || soFar.endsWith("\n") ? "" : "\n";
    const ending = note ? gap + headOf(note, NOTE_CHARS) : soFar ? "" : NO_OUTPUT;
    const room = LIMITS.toolOutputChars - content.length - ending.length;
    const last = this.show(this.keptTail(room) + ending);
    const isRedrawn = /\r(?!\n)/.test(this.segment.content);
    const more = { ...fields, ...(isRedrawn && { redrawn: true as const }) };
    return [...last, ...this.segment.close(status, more)];
  }

  private keptTail(room: number): string {
    if (this.tailLength <= room) return this.tail;
    const kept = tailOf(this.tail, room - omissionNotice(this.tailLength).length);
    return omissionNotice(this.tailLength - kept.length) + kept;
  }

  private show(piece: string): OmniMessage[] {
    const start = this.started ? [] : [this.segment.start()];
    this.started = true;
    return [...start, ...this.segment.delta(piece)];
  }
}
