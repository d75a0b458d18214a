import { distance } from "fastest-levenshtein";

const fold = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, "");

/** The candidate that a slightly wrong name most likely meant, if any is close. */
export function closestName(wrong: string, candidates: string[]): string | undefined {
  const wanted = fold(wrong.slice(0, 200));
  const scored = candidates.map((name) => {
    const folded = fold(name);
    const isPart =
      Math.min(folded.length, wanted.length) >= 3 && (folded.includes(wanted) || wanted.includes(folded));
    const share = distance(wanted, folded) / Math.max(wanted.length, folded.length, 1);
    return { name, share: isPart ? share / 3 : share };
  });
  return scored.filter(({ share }) => share <= 0.4).sort((a, b) => a.share - b.share)[0]?.name;
}

export function didYouMean(wrong: string, candidates: string[]): string {
  const meant = closestName(wrong, candidates);
  return meant ? ` Did you mean ${meant}?` : "";
}
