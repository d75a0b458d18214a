import { createHash } from "node:crypto";
import { lstat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { listFolder } from "@/lib/tools/files/folders";
import type { Workspace } from "@/lib/tools/files/workspace";

const ASSET = /\.(html?|css|m?js|json|csv|svg|png|jpe?g|gif|webp|avif)$/i;
const MAX_FOLDERS = 50;
const MAX_ASSETS = 500;

async function stampOf(path: string): Promise<string> {
  const stats = await lstat(path).catch(() => undefined);
  return `${stats?.ino}-${stats?.size}-${stats?.ctimeMs}`;
}

/** Lets an open file follow the disk without being read again and again. The nearest folders come first. */
export async function stampsOf(workspace: Workspace, path: string): Promise<{ own: string; around: string }> {
  const file = await workspace.resolve(path);
  const folders = file === workspace.root ? [] : [dirname(file)];
  const assets: string[] = [];
  for (const folder of folders) {
    for (const entry of await listFolder(folder).catch(() => [])) {
      const inner = join(folder, entry.name);
      if (/^(\.|node_modules$)/.test(entry.name) || workspace.hidden.includes(inner)) continue;
      if (entry.isDirectory() && folders.length < MAX_FOLDERS) folders.push(inner);
      else if (ASSET.test(entry.name) && assets.length < MAX_ASSETS) assets.push(inner);
    }
  }
  const around = (await Promise.all(assets.map(stampOf))).sort().join();
  return { own: await stampOf(file), around: createHash("sha256").update(around).digest("hex").slice(0, 16) };
}
