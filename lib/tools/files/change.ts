import { open, rename, rm } from "node:fs/promises";
import { basename, dirname, join, relative, resolve } from "node:path";
import { KeyedLock } from "@/lib/common/keyed-lock";
import { sha256 } from "@/lib/common/sha256";
import { CodedError } from "@/lib/engine/coded-error";
import type { Code } from "@/lib/protocol/codes";
import type { Preview } from "@/lib/protocol/events";
import { UTF_8 } from "../text/encoding";
import type { Change, Changed } from "../text/routines";
import { runTextRoutine } from "../text/run-routine";
import type { ToolContext } from "../tool";
import { DRAFT_PREFIX, inFolder, makeFolder } from "./folders";
import { type FileContent, noSuchFile, readBytes } from "./read";
import type { Workspace } from "./workspace";

const fileLock = new KeyedLock();

export async function previewChange(change: Change, { workspace, signal }: ToolContext): Promise<Preview> {
  const real = await workspace.resolve(change.file_path);
  const current = await readWritable(workspace, change);
  const { encoding, convertsFrom, ...diff } = await runTextRoutine("preview", current?.bytes, change, signal);
  return {
    type: "diff",
    ...diff,
    base: await fingerprint(workspace.shown(real), current),
    creates: !current,
    ...(workspace.shown(real) !== resolve(workspace.shownRoot, change.file_path) && {
      target: relative(workspace.root, real),
    }),
    ...((encoding !== UTF_8 || convertsFrom) && { encoding }),
    ...(convertsFrom && { converts_from: convertsFrom }),
  };
}

export async function applyChange(
  change: Change,
  { workspace, shown, files, signal, callId }: ToolContext,
): Promise<Changed & { unchanged: boolean }> {
  const real = await workspace.resolve(change.file_path);
  const isWhole = change.type === "write";
  const outdated = (code: Code, since: string): Error =>
    new CodedError(
      code,
      `${change.file_path} changed ${since}, so nothing was written. Read it again first${isWhole ? ", without offset or limit" : ""}.`,
    );
  const release = await fileLock.acquire(real);
  try {
    const current = await readWritable(workspace, change);
    if (shown?.type === "diff" && shown.base !== (await fingerprint(workspace.shown(real), current)))
      throw outdated("preview_outdated", "after the user was shown the diff");
    const known = current && (await files?.knowledgeOf(real, current.bytes));
    if (known === "stale") throw outdated("file_changed", "since you last read it");
    const next = await runTextRoutine("change", current?.bytes, change, signal);
    if (shown?.type === "problem")
      throw outdated("preview_outdated", "after the user was told that this call would fail");
    const unchanged = current?.bytes.equals(next.bytes) ?? false;
    if (isWhole && known && known !== "whole" && current.bytes.length > 0 && !unchanged)
      throw new CodedError(
        "file_unread",
        known === "none"
          ? `${change.file_path} exists, and you haven't read it, so nothing was written. Read it with read_file first.`
          : `You haven't read all of ${change.file_path} as it is now, so nothing was written. Read it again to its end first, or use edit_file.`,
      );
    signal.throwIfAborted();
    if (!unchanged) await writeAtomically(real, next.bytes, current, callId ?? crypto.randomUUID());
    await files?.noteWrite(real, current?.bytes, next.bytes, { isWhole });
    return { ...next, unchanged };
  } finally {
    release();
  }
}

/** Replacing a file needs no permission on the file itself, and root needs none at all. */
async function readWritable(
  workspace: Workspace,
  { type, file_path: path }: Change,
): Promise<FileContent | undefined> {
  const current = await readBytes(workspace, path);
  if (!current && type === "edit") throw await noSuchFile(workspace, path);
  if (!current || current.mode & 0o200) return current;
  throw new CodedError(
    "read_only",
    `${path} is read-only, so nothing was written. Ask the user before you make it writable.`,
  );
}

/** What a call's new file is named until it is whole. Recovery knows the call, and so finds one that a crash left. */
function draftNameOf(callId: string): string {
  return `${DRAFT_PREFIX}${callId}`;
}

export async function removeDraft(folder: string, callId: string): Promise<void> {
  await inFolder(folder, (pinned) => rm(join(pinned, draftNameOf(callId)), { force: true }));
}

export async function writeAtomically(
  real: string,
  bytes: Buffer,
  replaced: FileContent | undefined,
  callId: string,
): Promise<void> {
  await makeFolder(dirname(real));
  await inFolder(dirname(real), async (folder) => {
    const draft = join(folder, draftNameOf(callId));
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

async function fingerprint(path: string, content: FileContent | undefined): Promise<string> {
  const head = Buffer.from(`${path}\0${content ? "file" : "none"}\0`);
  return (await sha256(content ? Buffer.concat([head, content.bytes]) : head)).toString("hex");
}
