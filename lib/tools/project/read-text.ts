import { readBytes } from "../files/read";
import type { Workspace } from "../files/workspace";
import { decode, withLineFeeds } from "../text/encoding";

const MAX_BYTES = 1024 * 1024;

/** A small file's text, or `undefined` if it is missing or binary. */
export async function readText(folder: Workspace, path: string): Promise<string | undefined> {
  const content = await readBytes(folder, path, MAX_BYTES);
  const text = content && decode(content.bytes)?.text;
  return text === undefined ? undefined : withLineFeeds(text).trim();
}
