import { Pencil } from "lucide-react";
import type { ReactNode } from "react";
import type { FileEdited } from "@/lib/protocol/messages";
import { PathName } from "../../tools/path-name";
import { CallUndo } from "./call-undo";
import { LineCounts } from "./line-counts";

export function EditMarker({ edited: { by, edit_id, changes, error } }: { edited: FileEdited }): ReactNode {
  return (
    <div className="mt-2 flex min-h-7 items-center gap-2 text-muted text-sm">
      <Pencil size={14} className="shrink-0" />
      {changes[0] ? (
        <>
          <span className="shrink-0">{by === "hunk" ? "Undid a hunk of" : "Edited by hand"}</span>
          <PathName path={changes[0].path} />
          <span className="mr-auto text-xs">
            <LineCounts changes={changes} />
          </span>
          <CallUndo callId={edit_id} label="Undo this edit" />
        </>
      ) : (
        `The edit failed. ${error}`
      )}
    </div>
  );
}
