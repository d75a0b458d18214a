import { ImageIcon } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "../ui/button";

/** An image's address can carry text to a stranger, so nothing is fetched before a click. */
export function RemoteImage({ src, alt }: { src: string; alt: string }): ReactNode {
  const [shown, setShown] = useState(false);
  const host = /^https?:\/\//i.test(src) && URL.canParse(src) ? new URL(src).host : undefined;
  if (!host) return alt || src;
  if (shown) return <img src={src} alt={alt} referrerPolicy="no-referrer" className="max-h-96 rounded-lg" />;
  return (
    <Button
      title={src}
      className="max-w-full"
      onClick={(event) => {
        event.preventDefault();
        setShown(true);
      }}
    >
      <ImageIcon size={14} />
      <span className="truncate">
        Load image from {host}
        {alt && `: ${alt}`}
      </span>
    </Button>
  );
}
