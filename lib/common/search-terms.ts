import { headOf, tailOf } from "./text";

const FOLDED_AT_ONCE = 256;

/** Text that a `text` column accepts. */
export function storable(text: string): string {
  return text.toWellFormed().replaceAll("\0", " ");
}

/** Without case, width and accents. What `lower()` does beyond ASCII would depend on the database's locale. */
export function foldForSearch(text: string): string {
  return storable(text)
    .toLowerCase()
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC");
}

/** Where a folded term stands in the text as it is, which folding may have made longer or shorter. */
export function matchesOf(text: string, term: string, limit: number): { start: number; end: number }[] {
  const folded = foldForSearch(text);
  let [own, theirs] = [0, 0];
  const advanceTo = (target: number): number => {
    for (const size of [FOLDED_AT_ONCE, 2]) {
      while (theirs < target && own < text.length) {
        const some = headOf(text.slice(own, own + size + 1), size);
        const piece = size === FOLDED_AT_ONCE ? some : String.fromCodePoint(some.codePointAt(0) ?? 0);
        const { length } = foldForSearch(piece);
        if (size === FOLDED_AT_ONCE && theirs + length > target) break;
        own += piece.length;
        theirs += length;
      }
    }
    return own;
  };
  const matches: { start: number; end: number }[] = [];
  for (let at = folded.indexOf(term); term && at >= 0 && matches.length < limit; ) {
    matches.push({ start: advanceTo(at), end: advanceTo(at + term.length) });
    at = folded.indexOf(term, at + term.length);
  }
  return matches;
}

/** One line around the first place where the term stands. */
export function excerptOf(text: string, term: string): string {
  const plain = text.toWellFormed();
  const at = matchesOf(plain, term, 1)[0]?.start ?? 0;
  const lead = tailOf(headOf(plain, at), 30);
  const rest = headOf(tailOf(plain, plain.length - at), 130);
  return `${at > lead.length ? "…" : ""}${lead}${rest}`.replace(/\s+/g, " ");
}

export function searchTerms(query: string): string[] {
  return foldForSearch(query).split(/\s+/).filter(Boolean);
}
