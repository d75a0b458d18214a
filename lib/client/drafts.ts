import { create } from "zustand";
import { LIMITS } from "@/lib/protocol/limits";
import type { PromptPayload } from "@/lib/protocol/messages";
import type { NewTask } from "@/lib/protocol/requests";
import { randomId, send } from "./api";
import { recall, remember } from "./preferences";

export interface DraftFile {
  key: string;
  name: string;
  type: string;
  size: number;
  /** A `data:` URL. */
  data: string;
}

export interface Draft {
  text: string;
  files: DraftFile[];
}

export const EMPTY_DRAFT: Draft = { text: "", files: [] };

/** What is typed but not sent, by chat. The text also survives a reload. */
export const useDrafts = create<Record<string, Draft | undefined>>(() => ({}));

export function changeDraft(chatKey: string, change: (draft: Draft) => Draft): void {
  const before = useDrafts.getState()[chatKey];
  const draft = change(before ?? { text: recall(`draft:${chatKey}`), files: [] });
  useDrafts.setState({ [chatKey]: draft });
  if (draft.text !== before?.text) remember(`draft:${chatKey}`, draft.text);
}

export async function readFile(blob: Blob, name: string): Promise<DraftFile> {
  if (blob.size > LIMITS.attachmentBytes)
    throw new Error(`${name} is over the limit of ${LIMITS.attachmentBytes / 2 ** 20} MB for an attachment.`);
  const data = await new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(new Error(`${name} can't be read. If it is a folder, attach its files.`));
    reader.readAsDataURL(blob);
  });
  return { key: randomId(), name, type: blob.type, size: blob.size, data };
}

export function promptText(input: PromptPayload[]): string {
  return input.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n\n");
}

/** Turns a stored prompt back into something that can be edited and sent. */
export async function draftOf(input: PromptPayload[]): Promise<Draft> {
  const attachments = input.filter((part) => part.type === "attachment");
  const files = await Promise.all(
    attachments.map(async ({ url, name }) => readFile(await (await send("GET", url)).blob(), name)),
  );
  return { text: promptText(input), files };
}

export function inputOf({ text, files }: Draft): NewTask["input"] {
  return [
    ...files.map(({ name, type, data }) => ({
      type: "attachment" as const,
      name,
      mime_type: type,
      data: data.slice(data.lastIndexOf(",") + 1),
    })),
    ...(text.trim() ? [{ type: "text" as const, text }] : []),
  ];
}
