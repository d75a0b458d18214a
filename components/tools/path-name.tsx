import type { ReactNode } from "react";
import { Revealed } from "./revealed";

/** Where a path doesn't fit, its folders give way, and the file's name takes a second line. */
export function PathName({ path }: { path: string }): ReactNode {
  const cut = path.lastIndexOf("/", path.length - 2) + 1;
  return (
    <span title={path} className="flex min-w-0 items-baseline font-mono text-[12.5px]">
      <span className="truncate text-muted">
        <Revealed text={path.slice(0, cut)} />
      </span>
      <span className="line-clamp-2 max-w-full shrink-0 text-left wrap-anywhere">
        <Revealed text={path.slice(cut)} />
      </span>
    </span>
  );
}
