import { createParser } from "eventsource-parser";
import { z } from "zod";
import { isRecord, parseJson } from "@/lib/common/json";
import { invalid } from "@/lib/protocol/errors";
import { MESSAGE_TYPES, type OmniMessage } from "@/lib/protocol/messages";

export interface Capture {
  messages: OmniMessage[];
  eventIds: number[];
  /** The capture itself says that a task was still running at its end. */
  unfinished: boolean;
}

const envelope = z.object({
  id: z.string(),
  origin: z.array(z.string()).optional(),
  payload: z.object({ type: z.string().refine((type) => Object.hasOwn(MESSAGE_TYPES, type)) }),
});
const message = z.custom<OmniMessage>((value) => envelope.safeParse(value).success);

/** Reads JSON Lines, a JSON array, a reply of the history route, or an event stream as curl saves it. */
export function readCapture(text: string): Capture {
  const whole = parseJson(text);
  const listed = isRecord(whole) ? whole.messages : whole;
  let capture: Capture;
  if (Array.isArray(listed)) {
    const messages = listed.map((value, index) => toMessage(value, `Item ${index + 1}`));
    capture = { messages, eventIds: [], unfinished: isRecord(whole) && whole.state !== "idle" };
  } else if (/^data:/m.test(text)) capture = readEvents(text);
  else {
    const messages = text
      .split(/\r\n?|\n/)
      .flatMap((line, index) => (line.trim() ? toMessage(parseJson(line), `Line ${index + 1}`) : []));
    capture = { messages, eventIds: [], unfinished: false };
  }
  if (capture.messages.length === 0) throw invalid("The input holds no messages.");
  return capture;
}

function readEvents(text: string): Capture {
  const capture: Capture = { messages: [], eventIds: [], unfinished: false };
  createParser({
    onEvent({ id, event, data }): void {
      const value = parseJson(data);
      if (id !== undefined) capture.eventIds.push(Number(id));
      if (event !== "server_event") capture.messages.push(toMessage(value, `The event with id ${id}`));
      else if (isRecord(value) && value.type === "task_state") capture.unfinished = value.state !== "idle";
    },
  }).feed(`${text}\n\n`);
  return capture;
}

function toMessage(value: unknown, where: string): OmniMessage {
  const { data } = message.safeParse(value);
  if (!data) throw invalid(`${where} isn't ${value === undefined ? "valid JSON" : "a Weft message"}.`);
  return data;
}
