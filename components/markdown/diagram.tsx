import mermaid from "mermaid";
import { type ReactNode, useEffect, useState } from "react";
import { Button } from "../ui/button";
import { Scrollable } from "../ui/states";
import { useMedia } from "../ui/use-media";
import { CodeBlock } from "./code-block";

/** Shrunk further, a diagram's words couldn't be read, so it scrolls instead. */
const SMALLEST_SCALE = 0.7;

interface Drawing {
  address: string;
  width: number;
  height: number;
  /** The diagram's labels, for those who can't see it. */
  words: string;
}

async function draw(source: string, isDark: boolean): Promise<Drawing> {
  const { svg, width, height } = await mermaid.render("diagram", source, {
    config: { theme: isDark ? "dark" : "neutral" },
    availableWidth: Math.min(700, innerWidth - 64),
  });
  const labels = [...new DOMParser().parseFromString(svg, "image/svg+xml").querySelectorAll("text")];
  const words = [...new Set(labels.map(({ textContent }) => textContent.trim()))].join(", ").slice(0, 1000);
  return { address: `data:image/svg+xml,${encodeURIComponent(svg.toWellFormed())}`, width, height, words };
}

/** A Mermaid block as an image, in which nothing runs and nothing loads. Until then, or if it is faulty, as code. */
export default function Diagram({ source }: { source: string }): ReactNode {
  const { theme } = document.documentElement.dataset;
  const systemIsDark = useMedia("(prefers-color-scheme: dark)");
  const isDark = theme === "dark" || (theme !== "light" && systemIsDark);
  const [drawing, setDrawing] = useState<Drawing | "failed">();
  const [showsSource, setShowsSource] = useState(false);
  useEffect(() => {
    let isCurrent = true;
    draw(source, isDark)
      .catch(() => "failed" as const)
      .then((result) => isCurrent && setDrawing(result));
    return () => {
      isCurrent = false;
    };
  }, [source, isDark]);

  if (typeof drawing !== "object")
    return <CodeBlock code={source} info={drawing ? "mermaid: it can't be drawn" : "mermaid"} />;
  const toggle = (
    <Button variant="quiet" className="px-2! text-xs!" onClick={() => setShowsSource(!showsSource)}>
      {showsSource ? "Show diagram" : "Show source"}
    </Button>
  );
  const { address, width, height, words } = drawing;
  return (
    <CodeBlock code={source} info="mermaid" action={toggle}>
      {!showsSource && (
        <Scrollable label="Diagram" className="px-3.5 pb-3.5">
          <img
            src={address}
            alt={`Diagram: ${words}`}
            width={width}
            height={height}
            style={{ minWidth: width * SMALLEST_SCALE }}
            className="mx-auto"
          />
        </Scrollable>
      )}
    </CodeBlock>
  );
}
