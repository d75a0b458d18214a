import { RIGHT_TO_LEFT } from "./pdf-lines";

const lettersOf = (text: string): string[] => [...text].filter((letter) => RIGHT_TO_LEFT.test(letter));

/**
 * pdf.js turns a right-to-left run around letter by letter, and so also the letters within one glyph, such as لا.
 * Given what each of a page's glyphs stands for, in the order of drawing, this mends each of its runs in that order.
 */
export function ligatureMender(glyphs: string[]): (run: string) => string {
  const drawn = glyphs.flatMap(lettersOf).join("");
  const mended = glyphs.flatMap((glyph) => lettersOf(glyph).reverse());
  let position = 0;
  return (run) => {
    const letters = lettersOf(run).reverse().join("");
    const start = drawn.indexOf(letters, position);
    if (start < 0) return run;
    position = start + letters.length;
    const own = mended.slice(start, position);
    return [...run].map((letter) => (RIGHT_TO_LEFT.test(letter) && own.pop()) || letter).join("");
  };
}
