import type { ReactNode } from "react";
import type { Address } from "@/lib/client/api";
import type { FileDiff } from "@/lib/protocol/changes";
import { Diff } from "../../tools/diff";
import { ErrorText } from "../../ui/states";
import { useWorkspace } from "../use-workspace";

interface FileDiffViewProps {
  path: string;
  from: Address<FileDiff>;
  height?: string;
}

export function FileDiffView({ path, from, height = "" }: FileDiffViewProps): ReactNode {
  const { data, error } = useWorkspace(from);
  const [heading = "", hunks = ""] = data?.diff.trimEnd().split(/^--- .*\n\+\+\+ .*\n([\s\S]*)/m) ?? [];
  return (
    <div className="space-y-1.5 px-2 pb-2">
      <ErrorText>{error}</ErrorText>
      {heading && (
        <p className="whitespace-pre-wrap px-1 text-muted text-xs wrap-anywhere">
          {heading.startsWith("Binary") ? "A binary file" : heading.trim()}
        </p>
      )}
      {data && (hunks || !heading) && (
        <Diff diff={hunks} isCut={data.truncated} path={path} height={height} bare />
      )}
    </div>
  );
}
