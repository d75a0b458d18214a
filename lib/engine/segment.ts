import {
  createMessage,
  type Fidelity,
  isPartial,
  type OmniMessage,
  type PartialPayload,
  type SegmentEvent,
  type Status,
} from "@/lib/protocol/messages";
import { completeOf, contentOf, partialOf } from "@/lib/protocol/segments";
import type { Clock } from "./ports";

/** Makes the partials of one message and then the message, so that the two always agree. */
export class Segment {
  content = "";

  constructor(
    readonly head: PartialPayload,
    private readonly clock: Clock,
    readonly id: string = crypto.randomUUID(),
  ) {}

  /** The segments that stored partials leave open. */
  static restore(messages: OmniMessage[], clock: Clock): Segment[] {
    const open = new Map<string, Segment>();
    for (const { id, payload } of messages.filter(isPartial)) {
      const segment = open.get(id) ?? new Segment(payload, clock, id);
      segment.content += contentOf(payload);
      open.set(id, segment);
    }
    return [...open.values()];
  }

  start(): OmniMessage {
    return this.partial("start");
  }

  delta(piece: string): OmniMessage[] {
    this.content += piece;
    return piece ? [this.partial("delta", piece)] : [];
  }

  close(status: Status, fidelity?: Fidelity): OmniMessage[] {
    const payload = { ...completeOf(this.head, this.content, status), ...(fidelity && { fidelity }) };
    return [this.partial("stop"), createMessage(payload, this.clock.now(), this.id)];
  }

  private partial(event: SegmentEvent, piece?: string): OmniMessage {
    return createMessage(partialOf(this.head, event, piece), this.clock.now(), this.id);
  }
}
