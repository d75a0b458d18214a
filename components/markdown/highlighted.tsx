import type { RootContent } from "hast";
import { createElement, Fragment, type ReactNode, useMemo } from "react";
import { lowlight } from "./lowlight";

/** Highlights whole lines only, so a block that is streaming is done again once a line, not once a delta. */
export default function Highlighted({ code, language }: { code: string; language: string }): ReactNode {
  const cut = code.length < 2000 ? code.length : code.lastIndexOf("\n") + 1;
  const lines = code.slice(0, cut);
  const head = useMemo(() => highlight(lines, language), [lines, language]);
  return (
    <>
      {head}
      {highlight(code.slice(cut), language)}
    </>
  );
}

function highlight(code: string, language: string): ReactNode {
  if (!code || !lowlight.registered(language)) return code;
  return createElement(Fragment, null, ...lowlight.highlight(language, code).children.map(render));
}

function render(node: RootContent): ReactNode {
  if (node.type === "text") return node.value;
  if (node.type !== "element") return null;
  return createElement(
    "span",
    { className: [node.properties.className].flat().join(" ") },
    ...node.children.map(render),
  );
}
