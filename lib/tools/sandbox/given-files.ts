import { createHash, randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";

/** Where a sandbox shows the files that Weft gives it. */
export const GIVEN = "/run/weft";

/** Small files that Weft writes for sandboxes to mount. Each is named by its contents, so commands can share them. */
export class GivenFiles {
  constructor(private readonly folder: string) {}

  /** Returns the file's path on the host. */
  async put(contents: string | Buffer): Promise<string> {
    const path = join(this.folder, createHash("sha256").update(contents).digest("hex"));
    if (existsSync(path)) return path;
    const draft = `${path}.${randomUUID()}`;
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await writeFile(draft, contents, { mode: 0o500, flush: true });
    await rename(draft, path);
    return path;
  }
}
