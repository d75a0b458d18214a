import { createHash } from "node:crypto";
import { constants, createWriteStream, existsSync } from "node:fs";
import { open, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { inFolder, listFolder, makeFolder } from "@/lib/tools/files/folders";

const { O_NOFOLLOW, O_NONBLOCK, O_RDONLY } = constants;

/** Git LFS keeps a file's contents beside the commits. Without them, a branch couldn't be checked out. */
export async function copyLargeFiles(
  fromGitDir: string,
  toGitDir: string,
  folder = "lfs/objects",
): Promise<void> {
  for (const entry of await listFolder(join(fromGitDir, folder)).catch(() => [])) {
    const path = join(folder, entry.name);
    if (entry.isDirectory() && /^lfs\/objects(\/[\da-f]{2}){1,2}$/.test(path))
      await copyLargeFiles(fromGitDir, toGitDir, path);
    else if (entry.isFile() && /^[\da-f]{64}$/.test(entry.name) && !existsSync(join(toGitDir, path))) {
      await makeFolder(join(toGitDir, folder));
      await inFolder(join(toGitDir, folder), (pinned) =>
        copyIfWhole(join(fromGitDir, path), pinned, entry.name),
      );
    }
  }
}

/** The agent could have put anything under a hash's name. */
async function copyIfWhole(source: string, folder: string, name: string): Promise<void> {
  const draft = join(folder, crypto.randomUUID());
  const hash = createHash("sha256");
  const contents = (await open(source, O_RDONLY | O_NOFOLLOW | O_NONBLOCK)).createReadStream();
  try {
    await pipeline(
      contents.on("data", (piece) => hash.update(piece)),
      createWriteStream(draft, { flags: "wx", flush: true }),
    );
    if (hash.digest("hex") === name) await rename(draft, join(folder, name));
  } finally {
    await rm(draft, { force: true });
  }
}
