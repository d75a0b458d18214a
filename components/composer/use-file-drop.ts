import { type ClipboardEvent, useEffect, useEffectEvent, useState } from "react";

export function takePastedFiles(event: ClipboardEvent, onFiles: (files: File[]) => void): void {
  // Office programs put a picture of copied text beside the text.
  const { files, types } = event.clipboardData;
  if (files.length === 0 || (types.includes("text/plain") && types.includes("text/html"))) return;
  event.preventDefault();
  onFiles([...files]);
}

/** Takes files dropped anywhere on the page, unless something there has taken them. Returns whether some are being dragged over it. */
export function useFileDrop(onFiles: (files: File[]) => void): boolean {
  const [isOver, setIsOver] = useState(false);
  const onDrag = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    const isTaken = event.defaultPrevented;
    event.preventDefault();
    setIsOver(event.type === "dragover" && !isTaken);
    if (event.type === "drop" && !isTaken) onFiles([...event.dataTransfer.files]);
  });
  useEffect(() => {
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const)
      window.addEventListener(type, onDrag, { signal: listening.signal });
    return () => listening.abort();
  }, []);
  return isOver;
}
