import type { ReactNode } from "react";
import type { ModelChoice, SettingsInfo } from "@/lib/protocol/resources";
import { modelLabel } from "../composer/choices";

export function isSameModel(a: ModelChoice, b: ModelChoice): boolean {
  return a.provider === b.provider && a.model_id === b.model_id;
}

interface DefaultGoneNoteProps {
  setup: SettingsInfo;
  className?: string;
  children?: ReactNode;
}

/** Shows for as long as another model stands in for the default that an admin chose. */
export function DefaultGoneNote({ setup, className = "", children }: DefaultGoneNoteProps): ReactNode {
  const { settings, effective_model } = setup;
  const chosen = settings.default_model;
  if (!chosen || isSameModel(chosen, effective_model)) return null;
  return (
    <div role="note" className={`flex flex-wrap items-center gap-2 text-sm ${className}`}>
      <p className="min-w-0 flex-1 basis-48 text-warn wrap-anywhere">
        The default model, {chosen.model_id} of {chosen.provider}, is gone. New chats use{" "}
        {modelLabel(effective_model)} ({effective_model.provider}).
      </p>
      {children}
    </div>
  );
}
