import dynamic from "next/dynamic";

// A chat opens without the code for these.

export const UndoDialog = dynamic(() => import("./undo-dialog").then((module) => module.UndoDialog), {
  loading: () => null,
});
export const RedoButton = dynamic(() => import("./undo-dialog").then((module) => module.RedoButton), {
  loading: () => null,
});
