import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isInside } from "../files/workspace";
import { type Mount, mask, readOnly } from "./mounts";

export const SYSTEM = [
  "/usr",
  "/bin",
  "/sbin",
  "/lib",
  "/lib32",
  "/lib64",
  "/etc",
  "/opt",
  "/nix/store",
  "/run/systemd/resolve",
];

/** Found anew for each command, since private files come and go, as with a Wi-Fi network. */
export function systemMounts(settings = "/etc"): Mount[] {
  const folders = SYSTEM.filter((path) => existsSync(path)).map(
    (at): Mount =>
      lstatSync(at).isSymbolicLink() ? { kind: "link", at, from: readlinkSync(at) } : readOnly(at),
  );
  return [
    ...folders,
    ...privateFiles(settings, 3).map(mask),
    { kind: "proc", at: "/proc" },
    { kind: "dev", at: "/dev" },
  ];
}

/** What isn't readable by all, which a server running as root could otherwise read. */
function privateFiles(folder: string, depth: number): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    // Most entries are links, and this runs for each command.
    if (entry.isSymbolicLink()) return [];
    const path = join(folder, entry.name);
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats || stats.isSymbolicLink()) return [];
    if ((stats.mode & 0o004) === 0) return [path];
    return stats.isDirectory() && stats.mode & 0o001 && depth > 1 ? privateFiles(path, depth - 1) : [];
  });
}

/** Under WSL and NetworkManager, `resolv.conf` is a link to a folder that the sandbox doesn't have. */
export function resolverMounts(file = "/etc/resolv.conf"): Mount[] {
  if (!existsSync(file) || !lstatSync(file).isSymbolicLink()) return [];
  const target = resolve(dirname(file), readlinkSync(file));
  return SYSTEM.some((folder) => isInside(target, folder))
    ? resolverMounts(target)
    : [readOnly(target, realpathSync(file))];
}
