import type { Pause } from "@/lib/protocol/messages";

/** As the reason of a run's abort, it closes all that a Stop does, and leaves the task paused instead. */
export class Paused {
  constructor(
    readonly notice: Pause,
    readonly text: string,
  ) {}
}
