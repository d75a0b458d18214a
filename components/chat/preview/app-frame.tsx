import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { APP_PROBE_PATH } from "@/lib/protocol/choices";
import { Empty } from "../../ui/states";

interface AppFrameProps {
  src: string;
  width: number | undefined;
  /** The app says that it is at this path now. */
  onMove(path: string): void;
}

/** A frame that is wider than its room is drawn smaller, so the app still lays itself out for that width. */
export function AppFrame({ src, width, onMove }: AppFrameProps): ReactNode {
  const hear = useEffectEvent(({ origin, data }: MessageEvent) => {
    const path: unknown = data?.weftPath;
    if (origin === new URL(src).origin && typeof path === "string" && path.startsWith("/")) onMove(path);
  });
  useEffect(() => {
    window.addEventListener("message", hear);
    return () => window.removeEventListener("message", hear);
  }, []);
  const [room, setRoom] = useState<HTMLElement | null>(null);
  const scale = Math.min(1, useWidthOf(room) / (width ?? 1)) || 1;
  if (!useIsReached(src)) {
    const domain = new URL(src).hostname.replace(/^\w+/, "*");
    const remedy = domain.endsWith(".localhost")
      ? "Use Chrome, Edge or Firefox, or have an admin set WEFT_PREVIEW_DOMAIN."
      : "Its DNS record, its certificate and the proxy in front of Weft have to cover that domain.";
    return <Empty title="No preview" text={`This browser doesn't reach Weft at ${domain}. ${remedy}`} />;
  }
  return (
    <div ref={setRoom} className="min-h-0 flex-1 overflow-hidden bg-panel">
      <iframe
        title="Preview"
        src={src}
        sandbox="allow-scripts allow-same-origin allow-forms allow-modals allow-downloads allow-pointer-lock"
        style={{ width: width ?? "100%", height: `${100 / scale}%`, scale }}
        className="mx-auto block max-w-none origin-top-left bg-[#fff] outline outline-line"
      />
    </div>
  );
}

function useWidthOf(element: HTMLElement | null): number {
  const [width, setWidth] = useState(0);
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry?.contentRect.width ?? 0));
    if (element) observer.observe(element);
    return () => observer.disconnect();
  }, [element]);
  return width;
}

/** A frame doesn't tell that its host can't be found. */
function useIsReached(src: string): boolean {
  const [isReached, setReached] = useState(true);
  useEffect(() => {
    fetch(new URL(APP_PROBE_PATH, src)).then(
      ({ ok }) => setReached(ok),
      () => setReached(false),
    );
  }, [src]);
  return isReached;
}
