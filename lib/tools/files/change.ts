import { createHash, randomUUID } from "node:crypto";
import { open, rename, rm } from "node:fs/promises";
import { basename, dirname, join, relative, resolve } from "node:path";
import { structuredPatch } from "diff";
import { KeyedLock } from "@/lib/common/keyed-lock";
import type { Preview } from "@/lib/protocol/events";
import type { ToolContext } from "../tool";
import { textOf, UTF_8 } from "./encoding";
import { type FileContent, readBytes } from "./read";
import type { Workspace } from "./workspace";

interface Changed {
  bytes: Buffer;
  encoding: string;
  /** The text that the file held. */
  before?: string;
  /** The encoding that it had, if that changes. */
  convertsFrom?: string;
}

/** What a file is to hold, given what it holds. The preview and the write both come from this. */
export type Change = (current: FileContent | undefined) => Promise<Changed>;

const DIFF_TIMEOUT_MS = 200;
const fileLock = new KeyedLock();

export async function previewChange(
  path: string,
  change: Change,
  { workspace }: ToolContext,
): Promise<Preview> {
  const real = await workspace.resolve(path);
  const current = await readWritable(workspace, path);
  const { bytes, encoding, convertsFrom, before = "" } = await change(current);
  return {
    type: "diff",
    diff: diffOf(before, textOf(bytes, encoding).replace(/^\ufeff/, "")),
    base: fingerprint(real, current),
    creates: !current,
    ...(real !== resolve(workspace.root, path) && { target: relative(workspace.root, real) }),
    ...((encoding !== UTF_8 || convertsFrom) && { encoding }),
    ...(convertsFrom && { converts_from: convertsFrom }),
  };
}

export async function applyChange(
  path: string,
  change: Change,
  { workspace, shown, files, signal }: ToolContext,
  extent: "whole" | "part",
): Promise<Changed & { unchanged: boolean }> {
  const real = await workspace.resolve(path);
  const release = await fileLock.acquire(real);
  try {
    const current = await readWritable(workspace, path);
    const outdated = (since: string): Error =>
      new Error(
        `${path} changed ${since}, so nothing was written. Read it again first${extent === "whole" ? ", without offset or limit" : ""}.`,
      );
    if (shown?.type === "diff" && shown.base !== fingerprint(real, current))
      throw outdated("after the user was shown the diff");
    const knowsEnough = extent === "part" && current && files?.hasSeenExcerpt(real, current.bytes);
    if (current && !knowsEnough && files?.isStale(real, current.bytes))
      throw outdated("since you last read it");
    const next = await change(current);
    if (shown?.type === "problem") throw outdated("after the user was told that this call would fail");
    const unchanged = current?.bytes.equals(next.bytes) ?? false;
    signal.throwIfAborted();
    if (!unchanged) await writeAtomically(workspace, real, next.bytes, current);
    files?.noteWrite(real, current?.bytes, next.bytes);
    return { ...next, unchanged };
  } finally {
    release();
  }
}

/** Replacing a file needs no permission on the file itself, and root needs none at all. */
async function readWritable(workspace: Workspace, path: string): Promise<FileContent | undefined> {
  const current = await readBytes(workspace, path);
  if (!current || current.mode & 0o200) return current;
  throw new Error(`${path} is read-only, so nothing was written. Ask the user before you make it writable.`);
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
