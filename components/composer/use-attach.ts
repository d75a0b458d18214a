import { useState } from "react";
import { attachFile } from "@/lib/client/drafts";
import { describeError } from "@/lib/common/text";

interface Attaching {
  /** A file that is refused doesn't hold back the ones after it. */
  attachAll(files: File[]): Promise<void>;
  /** Why the last refused file was refused. */
  fileError?: string;
  clearFileError(): void;
}

export function useAttach(draftKey: string): Attaching {
  const [fileError, setFileError] = useState<string>();
  const clearFileError = (): void => setFileError(undefined);
  async function attachAll(files: File[]): Promise<void> {
    clearFileError();
    for (const file of files)
      await attachFile(draftKey, file).catch((failure: unknown) => setFileError(describeError(failure)));
  }
  return { attachAll, fileError, clearFileError };
}
