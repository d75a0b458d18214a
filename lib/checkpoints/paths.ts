import { isUtf8 } from "node:buffer";
import { closeSync, constants, openSync, readdirSync, readlinkSync } from "node:fs";
import { HAS_PROC } from "@/lib/tools/files/folders";

// A name is any bytes. Here it is a string, in which a byte of a name that isn't UTF-8 is U+DC00 plus that byte.

export function nameOf(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  const names = bytes.toString("latin1").split("/");
  const escaped = (name: string): string =>
    isUtf8(Buffer.from(name, "latin1"))
      ? Buffer.from(name, "latin1").toString()
      : name.replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(0xdc00 + byte.charCodeAt(0)));
  return names.map(escaped).join("/");
}

export function onDisk(path: string): string | Buffer {
  if (path.isWellFormed()) return path;
  return Buffer.concat(
    [...path].map((char) =>
      char.isWellFormed() ? Buffer.from(char) : Buffer.of(char.charCodeAt(0) - 0xdc00),
    ),
  );
}

export function namesIn(folder: string): string[] {
  return inFolderSync(folder, (pinned) => {
    const names = readdirSync(onDisk(pinned));
    return names.some((name) => name.includes("\ufffd"))
      ? readdirSync(onDisk(pinned), "buffer").map(nameOf)
      : names;
  });
}

export function below(folder: string, path: string): string {
  return folder && path ? `${folder.replace(/\/$/, "")}/${path}` : folder || path;
}

/** Empty for a path at the top. */
export function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

/** Outermost first. */
export function ancestorsOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

/** Gives `work` a name for a folder that no link can redirect. */
export function inFolderSync<T>(path: string, work: (pinned: string) => T): T {
  return withOpen(path, constants.O_RDONLY | constants.O_DIRECTORY, (_, pinned) => work(pinned));
}

/** Opens a path that no link may lead to. A command could swap one in at any time, so what was opened is checked. */
export function withOpen<T>(path: string, flags: number, work: (descriptor: number, pinned: string) => T): T {
  const descriptor = openSync(onDisk(path), flags | constants.O_NOFOLLOW);
  try {
    const pinned = HAS_PROC ? `/proc/self/fd/${descriptor}` : path;
    if (
      HAS_PROC &&
      nameOf(readlinkSync(pinned, "buffer")).replace(/ \(deleted\)$/, "") !==
        path.replace(/ \(deleted\)$/, "")
    )
      throw Object.assign(new Error(`${path} is reached through a link.`), { code: "ELOOP" });
    return work(descriptor, pinned);
  } finally {
    closeSync(descriptor);
  }
}
