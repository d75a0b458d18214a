import "katex/dist/katex.min.css";
import katex from "katex";
import { type ReactNode, useLayoutEffect, useRef } from "react";

export default function Maths({ tex, display }: { tex: string; display: boolean }): ReactNode {
  const element = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => {
    if (!element.current) return;
    try {
      katex.render(tex, element.current, {
        displayMode: display,
        trust: false,
        strict: "ignore",
        maxSize: 20,
      });
    } catch {
      element.current.textContent = tex;
    }
  }, [tex, display]);
  return (
    <span ref={element} dir="ltr" className={display ? "block overflow-x-auto overflow-y-hidden" : ""} />
  );
}
