import { ImageOff } from "lucide-react";
import type { ReactNode } from "react";

interface MissingPictureProps {
  alt: string;
  path: string;
  onRetry(): void;
}

export function MissingPicture({ alt, path, onRetry }: MissingPictureProps): ReactNode {
  return (
    <button
      type="button"
      title="Look again"
      onClick={onRetry}
      className="inline-flex max-w-full items-center gap-2 rounded-lg border border-dashed px-3 py-1.5 text-left text-muted text-sm touch:min-h-11"
    >
      <ImageOff size={14} className="shrink-0" />
      {alt && `${alt}: `}there is no picture at {path}, or it is damaged
    </button>
  );
}
