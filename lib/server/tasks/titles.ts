import { storable } from "@/lib/common/search-terms";
import { ellipsize, headOf } from "@/lib/common/text";
import type { Payload } from "@/lib/protocol/messages";
import { DEMO_PROVIDER } from "@/lib/protocol/resources";
import { retitle, type SessionRow } from "@/lib/store/sessions/sessions";
import type { Services } from "../services";
import { askOnce } from "../settings/call-model";
import type { Catalog } from "../settings/catalog";

const TITLE_CHARS = 60;
const TITLE_INSTRUCTION =
  "Write a title of at most six words for a chat that begins with the message below, in that message's language. Reply with the title alone.";

function textOf(prompt: Payload[]): string {
  const texts = prompt.flatMap((part) => (part.type === "text" ? part.text : []));
  const names = prompt.flatMap((part) => (part.type === "attachment" ? part.name : []));
  return headOf((texts.length > 0 ? texts : names).join(" ").trim(), 2000);
}

export function firstWords(prompt: Payload[]): string {
  return ellipsize(textOf(prompt).replace(/[\s\p{Cc}]+/gu, " "), TITLE_CHARS);
}

/** Asks the chat's model for a title, once. Without a usable one, the prompt's first words stay. */
export async function nameChat(
  { db, signals }: Services,
  catalog: Catalog,
  session: SessionRow,
  prompt: Payload[],
): Promise<void> {
  // If the first task failed, this prompt may be no more than "Try again".
  const opening = storable(firstWords(prompt)) === session.title ? textOf(prompt) : session.title;
  const reply =
    session.provider === DEMO_PROVIDER
      ? undefined
      : await askOnce(catalog, session, `${TITLE_INSTRUCTION}\n\n${opening}`);
  const line = reply && "text" in reply ? (reply.text.trim().split("\n")[0] ?? "") : "";
  const title = line.replace(/^[\s#*"'“「]*(title:[\s*"'“]*)?|[\s*"'”」.。]+$/gi, "");
  const usable = title.length > 0 && title.length <= 2 * TITLE_CHARS;
  await retitle(db, session.id, usable ? ellipsize(title, TITLE_CHARS) : session.title, {
    from: "prompt",
    to: "model",
  });
  signals.send("session", session.id);
}
