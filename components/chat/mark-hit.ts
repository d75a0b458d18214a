import { matchesOf, searchTerms } from "@/lib/common/search-terms";

const MAX_MARKS = 200;
/** Cards, colours and formulas load on demand, and each may move the words. */
const SETTLING_MS = 3000;

let marking: AbortController | undefined;

/** Highlights the words in the first of these messages that has them, and keeps them in view until the person moves on. */
export function markHit(messageIds: string[], query: string, reveal: (place: Element | Range) => void): void {
  marking?.abort();
  const own = new AbortController();
  marking = own;
  function mark(): void {
    const elements = messageIds.flatMap((id) =>
      [...document.querySelectorAll(`[data-message-id~="${CSS.escape(id)}"]`)].reverse(),
    );
    const ranges = elements
      .map((element) => rangesIn(element, searchTerms(query)))
      .find(({ length }) => length > 0);
    if (ranges) CSS.highlights?.set("hit", new Highlight(...ranges));
    if (ranges?.[0]) scrollBoxesTo(ranges[0]);
    const place = ranges?.[0] ?? elements[0];
    if (place) reveal(place);
  }

  const observer = new MutationObserver(mark);
  const conversation = document.querySelector("[aria-label=Conversation]");
  if (conversation) observer.observe(conversation, { childList: true, subtree: true });
  const settled = AbortSignal.any([own.signal, AbortSignal.timeout(SETTLING_MS)]);
  settled.addEventListener("abort", () => observer.disconnect());
  for (const type of ["wheel", "touchmove", "keydown"])
    window.addEventListener(type, () => observer.disconnect(), { signal: settled, passive: true });
  own.signal.addEventListener("abort", () => CSS.highlights?.delete("hit"));
  window.addEventListener("click", () => own.abort(), { signal: own.signal, capture: true });
  mark();
}

/** A term may lie across several nodes, as in coloured code. */
function rangesIn(element: Element, terms: string[]): Range[] {
  const nodes: { node: Node; start: number }[] = [];
  let text = "";
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    nodes.push({ node, start: text.length });
    text += node.textContent;
  }
  return terms.flatMap((term) =>
    matchesOf(text, term, MAX_MARKS).flatMap(({ start, end }) => {
      const first = nodes.findLast((piece) => piece.start <= start);
      const last = nodes.findLast((piece) => piece.start < end);
      if (!first || !last) return [];
      const range = new Range();
      range.setStart(first.node, start - first.start);
      range.setEnd(last.node, end - last.start);
      return range;
    }),
  );
}

/** Outputs and code scroll within boxes of their own. */
function scrollBoxesTo(range: Range): void {
  const box = range.startContainer.parentElement?.closest("figure");
  if (!box) return;
  const [words, frame] = [range.getBoundingClientRect(), box.getBoundingClientRect()];
  box.scrollBy(
    words.right > frame.right ? words.left - frame.left - frame.width / 3 : 0,
    words.top - frame.top - frame.height / 3,
  );
}
