import { unquote } from "./parse";

interface Family {
  /** Matches the words that make up the prefix, joined by spaces. */
  prefix: RegExp;
  /** Whether a further argument leaves the command what it was. */
  takes(argument: string): boolean;
}

const anything = (): boolean => true;
const operandsAnd =
  (flags: RegExp): Family["takes"] =>
  (argument) =>
    /^[^-@]/.test(argument) || flags.test(argument);

/** Commands to which arguments can be added without harm. For all others, a rule is the exact command. */
const FAMILIES: Family[] = [
  {
    prefix:
      /^(ls|cat|head|tail|wc|grep|pwd|echo|which|stat|du|df|diff|uname|cut|tr|nl|basename|dirname|true)$/,
    takes: anything,
  },
  {
    prefix: /^find$/,
    takes: operandsAnd(
      /^-(i?name|i?path|i?regex|type|(max|min)depth|size|[acm](time|min)|newer|empty|not|a|and|o|or|prune|print0?|\d+[a-zA-Z]?)$/,
    ),
  },
  { prefix: /^git (status|blame|ls-files|rev-parse)$/, takes: anything },
  { prefix: /^git (log|diff|show)$/, takes: (argument) => !/^--(ou|ext|textc)/.test(argument) },
  {
    prefix: /^(npm|pnpm|yarn) (test|run (test|lint|check|typecheck)(:[\w-]+)?)$/,
    takes: operandsAnd(
      /^(--|-[tg]|--(run|silent|verbose|bail|watch(=false)?|(grep|reporter|testNamePattern)(=[\w -]+)?))$/,
    ),
  },
  {
    prefix: /^cargo (test|check|build|clippy)$/,
    takes: operandsAnd(
      /^(--|-[pqv]|--(release|lib|bins?|tests?|workspace|package|features|all-\w+|offline|locked|quiet|nocapture))$/,
    ),
  },
  { prefix: /^go (test|vet)$/, takes: operandsAnd(/^-(v|run|count|race|short|cover|timeout)(=.*)?$/) },
  {
    prefix: /^(pytest|python3? -m (pytest|unittest))$/,
    takes: operandsAnd(/^(-[qvxs]+|-[km]|--(lf|ff|tb=\w+|maxfail=\d+))$/),
  },
];

/** How many of a command's words make a prefix to which the rest are harmless additions. */
export function harmlessPrefixLength(words: string[]): number | undefined {
  for (let length = 1; length <= Math.min(words.length, 3); length++) {
    const family = FAMILIES.find(({ prefix }) => prefix.test(words.slice(0, length).join(" ")));
    if (!family) continue;
    const rest = words.slice(length);
    // A file whose name starts with a dash would turn a leading wildcard into an option.
    const isHarmless = (word: string): boolean =>
      !/^((''|"")*|-[^=]*?)[*?[]/.test(word) && family.takes(unquote(word));
    return family.takes === anything || rest.every(isHarmless) ? length : undefined;
  }
  return undefined;
}
