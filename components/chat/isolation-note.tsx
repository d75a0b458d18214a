import { Copy, Folder, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "../ui/button";
import type { IsolationChoice } from "./use-isolation";

export function IsolationNote({
  choice: { isolation, whyNoCopy, choose },
}: {
  choice: IsolationChoice;
}): ReactNode {
  if (whyNoCopy)
    return (
      <p role="note" className="flex items-center gap-2 px-3 pb-2 text-sm text-warn">
        <TriangleAlert size={14} className="shrink-0" />
        {whyNoCopy} It can't be copied, so the chat works in the folder itself.
      </p>
    );
  const isCopy = isolation === "copy";
  const Icon = isCopy ? Copy : Folder;
  return (
    <div className="flex flex-wrap items-center gap-x-2 pb-1.5 pl-3 text-muted text-sm">
      <p className="flex flex-1 basis-64 items-center gap-2">
        <Icon size={14} className="shrink-0" />
        {isCopy
          ? "The chat gets its own copy. Your files change only when you apply its work."
          : "The chat changes your files as it goes."}
      </p>
      <Button variant="quiet" className="text-accent!" onClick={() => choose(isCopy ? "none" : "copy")}>
        {isCopy ? "Work in the folder itself" : "Work in a copy"}
      </Button>
    </div>
  );
}
