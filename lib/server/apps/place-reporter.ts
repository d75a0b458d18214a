import type { NextHop } from "@/lib/common/http-relay";

const SCRIPT = `<script>if (parent === top) { let told; const tell = () => {
const weftPath = location.pathname + location.search + location.hash;
if (weftPath !== told) parent.postMessage({ weftPath: (told = weftPath) }, "*");
}; tell(); setInterval(tell, 250); } document.currentScript.remove();</script>`;

/**
 * Weft's page can't see where a frame of another origin has gone. So a page that is asked for by a frame ends in a
 * script that tells it. Such a page has to come whole and unpacked.
 */
export function placeReporter({ headers, ...hop }: NextHop): NextHop {
  const { "accept-encoding": _, "if-none-match": _tag, "if-modified-since": _time, ...rest } = headers;
  return {
    ...hop,
    headers: rest,
    rewrite: (answered) => ({ ...hop.rewrite(answered), "cache-control": "no-store" }),
    ending: (answered) =>
      answered["content-type"]?.startsWith("text/html") && !answered["content-encoding"] ? SCRIPT : undefined,
  };
}
