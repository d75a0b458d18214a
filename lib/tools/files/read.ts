import { Refused } from "@/lib/protocol/errors";
import { formatCount } from "@/lib/protocol/text";
import { type Decoded, decode } from "./encoding";
import type { Workspace } from "./workspace";

const MAX_FILE_BYTES = 64 * 1024 * 1024;

export interface FileContent {
  bytes: Buffer;
  mode: number;
  uid: number;
  gid: number;
}

export async function readBytes(
  workspace: Workspace,
  path: string,
  maxBytes = MAX_FILE_BYTES,
): Promise<FileContent | undefined> {
  const opened = await workspace.openFile(path);
  if (!opened) return undefined;
  const { size, mode, uid, gid } = opened.stats;
  try {
    if (size > maxBytes)
      throw new Refused(
        413,
        "file_too_large",
        `${path} has ${formatCount(size)} bytes, over the limit of ${formatCount(maxBytes)}. Use exec_command on it.`,
      );
    return { bytes: await opened.file.readFile(), mode, uid, gid };
  } finally {
    await opened.file.close();
  }
}

export function requireText(path: string, content: FileContent | undefined): Decoded {
  if (!content) throw new Error(`There is no file ${path}.`);
  const decoded = decode(content.bytes);
  if (!decoded)
    throw new Error(`${path} is a binary file (${formatCount(content.bytes.length)} bytes), not text.`);
  return decoded;
}

/** The model reads and writes `\n`, whatever the file uses. */
export function withLineFeeds(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}
