import { onDemand } from "../../ui/on-demand";

export const UndoDialog = onDemand(() => import("./undo-dialog").then((module) => module.UndoDialog));
export const RedoDialog = onDemand(() => import("./undo-dialog").then((module) => module.RedoDialog));
