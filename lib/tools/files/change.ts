import { createHash, randomUUID } from "node:crypto";
import { open, rename, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { structuredPatch } from "diff";
import type { Preview } from "@/lib/protocol/events";
import { KeyedLock } from "../keyed-lock";
import type { ToolContext } from "../tool";
import { decode } from "./encoding";
import { type FileContent, readBytes } from "./read";
import type { Workspace } from "./workspace";

/** What a file is to hold, given what it holds. The preview and the write both come from this. */
export type Change = (current: FileContent | undefined) => Buffer;

const DIFF_TIMEOUT_MS = 200;
const fileLock = new KeyedLock();

export async function previewChange(
  path: string,
  change: Change,
  { workspace }: ToolContext,
): Promise<Preview> {
  const real = await workspace.resolve(path);
  const current = await readBytes(workspace, path);
  const diff = diffOf(shownText(current?.bytes), shownText(change(current)));
  return { type: "diff", diff, base: fingerprint(real, current), creates: !current };
}

export async function applyChange(
  path: string,
  change: Change,
  { workspace, shown, signal }: ToolContext,
): Promise<void> {
  const real = await workspace.resolve(path);
  const release = await fileLock.acquire(real);
  try {
    const current = await readBytes(workspace, path);
    const next = change(current);
    if (shown && (shown.type !== "diff" || shown.base !== fingerprint(real, current))) {
      throw new Error(
        `${path} changed after the user was shown the diff, so nothing was written. Read it again first.`,
      );
    }
    signal.throwIfAborted();
    await writeAtomically(workspace, real, next, current);
  } finally {
    release();
  }
}

export function writeAtomically(
  workspace: Workspace,
  real: string,
  bytes: Buffer,
  replaced?: FileContent,
): Promise<void> {
  return workspace.inFolder(dirname(real), async (folder) => {
    const draft = join(folder, `.weft-${randomUUID()}`);
    const file = await open(draft, "wx", replaced ? 0o600 : 0o666);
    try {
      await file.writeFile(bytes);
      if (replaced) {
        // Only root may give a file away; anyone else's copy is simply their own.
        await file.chown(replaced.uid, replaced.gid).catch(() => {});
        await file.chmod(replaced.mode & 0o7777);
      }
      await file.sync();
      await rename(draft, join(folder, basename(real)));
    } finally {
      await file.close();
      await rm(draft, { force: true });
    }
  });
}

function fingerprint(real: string, content: FileContent | undefined): string {
  return createHash("sha256")
    .update(`${real}\0${content ? "file" : "none"}\0`)
    .update(content?.bytes ?? "")
    .digest("hex");
}

function shownText(bytes: Buffer | undefined): string {
  return bytes ? (decode(bytes)?.text ?? `[binary, ${bytes.length} bytes]\n`) : "";
}

/** Unified hunks. If the smallest diff takes too long to find, all lines go and all lines come. */
function diffOf(before: string, after: string): string {
  const patch = structuredPatch("", "", before, after, "", "", { context: 3, timeout: DIFF_TIMEOUT_MS });
  const marked = (text: string, sign: string): string[] =>
    text
      ? text
          .replace(/\n$/, "")
          .split("\n")
          .map((line) => sign + line)
      : [];
  const lines = patch?.hunks.flatMap((hunk) => [
    `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
    ...hunk.lines,
  ]);
  return (lines ?? ["@@ whole file @@", ...marked(before, "-"), ...marked(after, "+")]).join("\n");
}
