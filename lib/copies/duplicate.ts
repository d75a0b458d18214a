import { mkdir } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { Refused } from "@/lib/protocol/errors";
import { runToEnd } from "@/lib/tools/commands/process";
import { listFolder } from "@/lib/tools/files/folders";
import { isInside } from "@/lib/tools/files/workspace";
import type { Sandbox } from "@/lib/tools/sandbox/sandbox";

// `cp` does the copying, since it clones files where the file system can. It runs in the sandbox,
// so a link that a command swaps in meanwhile leads nowhere.

const CP =
  process.platform === "darwin" ? ["cp", "-Rpc"] : ["cp", "-a", "--reflink=auto", "--no-preserve=ownership"];
const PATHS_AT_ONCE = 500;
/** What goes meanwhile, or isn't the server's to read, is left out. Any other complaint fails the copy. */
const LEFT_OUT = /(No such file or directory|Permission denied|Operation not permitted|is a socket.*)$/;

/** Who runs Weft's own programs, and for how long. */
export interface Errand {
  sandbox: Sandbox;
  secrets: string[];
  signal: AbortSignal;
  onStart?(pid: number): void;
}

/** The paths below a folder that hold all of it but the skipped ones, which are absolute. */
export async function partsOf(root: string, skipped: string[], folder = root): Promise<string[]> {
  if (skipped.includes(folder)) return [];
  if (!skipped.some((path) => isInside(path, folder))) return [relative(root, folder) || "."];
  const entries = await listFolder(folder).catch(() => undefined);
  if (!entries) return [relative(root, folder)];
  return (await Promise.all(entries.map(({ name }) => partsOf(root, skipped, join(folder, name))))).flat();
}

/** The room that some parts of a folder take on the disk. */
export async function sizeOf(
  root: string,
  parts: string[],
  { sandbox, secrets, signal }: Errand,
): Promise<number> {
  let bytes = 0;
  for (const some of batchesOf(parts)) {
    const argv = ["du", "-skc", ...some.map((part) => `${root}/${part}`)];
    const { output } = await runToEnd(
      sandbox.enclose(argv, { readable: [root], writable: [], secrets }),
      signal,
    );
    bytes += Number(/(\d+)\ttotal\n$/.exec(output)?.[1] ?? 0) * 1024;
  }
  return bytes;
}

/** Copies parts of one folder to the same places in another. Returns the paths that couldn't be read. */
export async function duplicate(
  { from, to, parts }: { from: string; to: string; parts: string[] },
  { sandbox, secrets, signal, onStart }: Errand,
): Promise<string[]> {
  const unreadable: string[] = [];
  for (const folder of new Set(parts.map((part) => dirname(part)))) {
    await mkdir(join(to, folder), { recursive: true });
    for (const some of batchesOf(parts.filter((part) => dirname(part) === folder))) {
      const argv = [...CP, ...some.map((part) => `${from}/${part}`), join(to, folder)];
      const launch = sandbox.enclose(argv, { readable: [from], writable: [to], secrets });
      const { ending, output } = await runToEnd({ ...launch, onStart }, signal);
      const complaints = output.split("\n").filter(Boolean);
      const fault = complaints.find(
        (line) => !line.startsWith("cp: ") || !LEFT_OUT.test(line) || line.includes(to),
      );
      if (output.includes("No space left on device"))
        throw new Refused(507, "disk_full", "The disk is full, so the folder couldn't be copied.");
      if (ending !== 0 && (fault || ending !== 1))
        throw new Refused(
          409,
          "copy_failed",
          `The folder couldn't be copied: ${fault ?? `cp ended with ${ending}`}`,
        );
      for (const line of complaints.filter((each) => each.endsWith("Permission denied")))
        unreadable.push(relative(from, /'(\/.*)'/.exec(line)?.[1] ?? from));
    }
  }
  return unreadable;
}

function batchesOf(parts: string[]): string[][] {
  return Array.from({ length: Math.ceil(parts.length / PATHS_AT_ONCE) }, (_, index) =>
    parts.slice(index * PATHS_AT_ONCE, (index + 1) * PATHS_AT_ONCE),
  );
}
