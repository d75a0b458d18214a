const DENSE_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}ー]/u;
const MAX_QUERY_GRAMS = 16;
/** Each goes into the index while every chat's commit waits. */
const MAX_GRAMS = 8000;
/** Stands for all the grams of a text that has too many, so every search looks at that text. */
export const UNINDEXED = -1;

/**
 * Hashes of every three characters within a word, and of every one and two in scripts that
 * write a word with so few. They narrow a search; the text itself confirms it.
 */
export function gramsOf(folded: string): number[] {
  const grams = new Set<number>();
  for (const word of new Set(folded.split(/\s+/))) {
    for (let start = 0; start < word.length; start++) {
      if (grams.size > MAX_GRAMS) return [UNINDEXED];
      const dense = word.charCodeAt(start) > 0x1000 && DENSE_SCRIPT.test(word.charAt(start));
      let hash = 0;
      for (let length = 1; length <= 3 && start + length <= word.length; length++) {
        hash = Math.imul(hash ^ word.charCodeAt(start + length - 1), 0x01000193) + 1;
        if (dense || length === 3) grams.add(hash & 0x7fffffff);
      }
    }
  }
  return [...grams];
}

export function queryGrams(terms: string[]): number[] {
  return gramsOf(terms.join(" ")).slice(0, MAX_QUERY_GRAMS);
}
