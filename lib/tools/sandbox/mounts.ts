import { existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { isInside } from "../files/workspace";

/** One path inside the sandbox. `from` is a path on the host, or a link's target. */
export type Mount = { at: string } & (
  | { kind: "writable" | "read-only" | "link"; from: string }
  /** What is open in the sandbox's process under that number. */
  | { kind: "open"; descriptor: number; isWritable: boolean }
  | { kind: "empty" | "proc" | "dev" }
);

export const writable = (at: string, from = at): Mount => ({ kind: "writable", at, from });
export const readOnly = (at: string, from = at): Mount => ({ kind: "read-only", at, from });

export function mask(at: string): Mount {
  return statSync(at).isDirectory() ? { kind: "empty", at } : readOnly(at, "/dev/null");
}

/** Covers a secret that `mounts` would show. Writable folders above it become mount points, which can't be renamed. */
export function hide(secret: string, root: string, mounts: Mount[]): Mount[] {
  const isVisible = mounts.some(
    (mount) => "from" in mount && mount.from === mount.at && isInside(secret, mount.at),
  );
  if (!isVisible || !existsSync(secret)) return [];
  const pinned: Mount[] = [];
  for (let folder = dirname(secret); folder !== root && isInside(folder, root); folder = dirname(folder))
    pinned.push(writable(folder));
  return [...pinned, mask(secret)];
}

/** bubblewrap's arguments. Outer folders come first, since a mount covers whatever was mounted below it before. */
export function mountArguments(mounts: Mount[]): string[] {
  const ordered = mounts.toSorted((a, b) => a.at.length - b.at.length);
  // Empty folders and /dev are made of memory, so nothing may be written there.
  const sealed = ordered.filter(({ kind }) => kind === "empty" || kind === "dev").map(({ at }) => at);
  if (!ordered.some(({ at }) => at === "/")) sealed.push("/");
  return [...ordered.flatMap(argumentsOf), ...sealed.flatMap((at) => ["--remount-ro", at])];
}

function argumentsOf(mount: Mount): string[] {
  switch (mount.kind) {
    case "writable":
      return ["--bind", mount.from, mount.at];
    case "read-only":
      return ["--ro-bind-try", mount.from, mount.at];
    case "open":
      return [mount.isWritable ? "--bind-fd" : "--ro-bind-fd", String(mount.descriptor), mount.at];
    case "link":
      return ["--symlink", mount.from, mount.at];
    case "empty":
      return ["--tmpfs", mount.at];
    default:
      return [`--${mount.kind}`, mount.at];
  }
}
