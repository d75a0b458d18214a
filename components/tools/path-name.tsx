import type { ReactNode } from "react";
import { Revealed } from "./revealed";

/** A path on one line. Where it doesn't fit, the folders give way before the file's name does. */
export function PathName({ path }: { path: string }): ReactNode {
  const cut = path.lastIndexOf("/", path.length - 2) + 1;
  return (
    <span title={path} className="flex min-w-0 font-mono text-[12.5px]">
      <span className="truncate text-muted">
        <Revealed text={path.slice(0, cut)} />
      </span>
      <span className="max-w-full shrink-0 truncate">
        <Revealed text={path.slice(cut)} />
      </span>
    </span>
  );
}
