import { readdirSync, readFileSync, statSync } from "node:fs";

// What Linux tells about processes. One that ends meanwhile, or is another user's, tells nothing.

function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export function allProcesses(): string[] {
  return (attempt(() => readdirSync("/proc")) ?? []).filter((name) => /^\d+$/.test(name));
}

/** A process and all its descendants. */
export function processTree(root: number): string[] {
  const parents = allProcesses().map((id) => {
    const stat = attempt(() => readFileSync(`/proc/${id}/stat`, "utf8")) ?? "";
    return { id, parent: stat.slice(stat.lastIndexOf(")")).split(" ")[2] };
  });
  const tree = [String(root)];
  for (const member of tree) tree.push(...parents.flatMap(({ id, parent }) => (parent === member ? id : [])));
  return tree;
}

/** To files and pipes alike, with what their ended children wrote. */
export function bytesWrittenBy(processes: string[]): number {
  const written = (id: string): number =>
    Number(/^wchar: (\d+)/m.exec(attempt(() => readFileSync(`/proc/${id}/io`, "utf8")) ?? "")?.[1] ?? 0);
  return processes.reduce((sum, id) => sum + written(id), 0);
}

export function fileIdOf({ dev, ino }: { dev: number; ino: number }): string {
  return `${dev} ${ino}`;
}

/** The regular files that they hold open, by `fileIdOf`, and whether any of them can write to it. */
export function filesOpenIn(processes: string[]): Map<string, { isWritable: boolean }> {
  const files = new Map<string, { isWritable: boolean }>();
  for (const id of processes) {
    for (const descriptor of attempt(() => readdirSync(`/proc/${id}/fd`)) ?? []) {
      const stats = attempt(() => statSync(`/proc/${id}/fd/${descriptor}`));
      if (!stats?.isFile()) continue;
      const info = attempt(() => readFileSync(`/proc/${id}/fdinfo/${descriptor}`, "utf8")) ?? "";
      const isWritable = (Number.parseInt(/^flags:\s*(\d+)/m.exec(info)?.[1] ?? "0", 8) & 3) > 0;
      if (!files.get(fileIdOf(stats))?.isWritable) files.set(fileIdOf(stats), { isWritable });
    }
  }
  return files;
}
