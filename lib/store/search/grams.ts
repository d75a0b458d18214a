import { type SQL, sql } from "drizzle-orm";

const DENSE_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}ー]/u;
const MAX_QUERY_GRAMS = 16;
/** Each goes into the index while other statements wait. */
const MAX_GRAMS = 8000;
/** Stands for all the grams of a text that has too many, so every search looks at that text. */
const UNINDEXED = -1;

/** Each person's grams are numbers of their own, so a search doesn't meet other people's texts. The operator's stay as they are. */
function saltOf(userId: string): number {
  return Number.parseInt(userId.slice(0, 7), 16);
}

interface GramOptions {
  /** Also those of one and two characters, in every script. */
  short?: boolean;
}

/**
 * Hashes of every three characters within a word, and of every one and two in scripts that
 * write a word with so few. They narrow a search; the text itself confirms it.
 */
export function gramsOf(folded: string, userId: string, { short = false }: GramOptions = {}): number[] {
  const salt = saltOf(userId);
  const grams = new Set<number>();
  for (const word of new Set(folded.split(/\s+/))) {
    for (let start = 0; start < word.length; start++) {
      if (grams.size > MAX_GRAMS) return [UNINDEXED ^ salt];
      const anyLength = short || (word.charCodeAt(start) > 0x1000 && DENSE_SCRIPT.test(word.charAt(start)));
      let hash = 0;
      for (let length = 1; length <= 3 && start + length <= word.length; length++) {
        hash = Math.imul(hash ^ word.charCodeAt(start + length - 1), 0x01000193) + 1;
        if (anyLength || length === 3) grams.add((hash & 0x7fffffff) ^ salt);
      }
    }
  }
  return [...grams];
}

/** A condition on a column of grams, which holds for every text of these people's chats that has all the terms. */
export function mayHold(column: SQL, terms: string[], userIds: string[], options: GramOptions = {}): SQL {
  const hasAll = (grams: number[]): SQL => sql`${column} @> ${`{${grams.join(",")}}`}::text::integer[]`;
  const conditions = userIds.flatMap((userId) => {
    const wanted = terms.flatMap((term) => gramsOf(term, userId, term.length < 3 ? options : {}));
    // Spread evenly, since paths and ids often begin alike.
    const step = Math.ceil(wanted.length / MAX_QUERY_GRAMS);
    return [hasAll(wanted.filter((_, index) => index % step === 0)), hasAll([UNINDEXED ^ saltOf(userId)])];
  });
  return sql`(${sql.join(conditions, sql` or `)})`;
}

/** The condition on a column of folded text that confirms what `mayHold` finds. */
export function holdsAll(column: SQL, terms: string[]): SQL {
  return sql.join(
    terms.map((term) => sql`strpos(${column}, ${term}) > 0`),
    sql` and `,
  );
}
