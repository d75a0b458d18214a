import type { ReactNode } from "react";
import type { Address } from "@/lib/client/api";
import type { FileDiff } from "@/lib/protocol/changes";
import { ErrorText } from "../../ui/states";
import { useWorkspace } from "../use-workspace";
import { PlainDiff } from "./plain-diff";

export function FileDiffView({ path, from }: { path: string; from: Address<FileDiff> }): ReactNode {
  const { data, error } = useWorkspace(from);
  return (
    <div className="px-2 pb-2">
      <ErrorText>{error}</ErrorText>
      {data && <PlainDiff path={path} diff={data} />}
    </div>
  );
}
