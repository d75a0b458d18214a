/** A word of plain characters and quoted runs in which the shell substitutes nothing. */
const WORD = /(?:[\p{L}\p{N}_@%+=:,./~*?^-]|'[^'\p{C}]*'|"[^"$`\\!\p{C}]*")+/gu;
const SUBCOMMAND = /^[a-z][a-z\d:_-]*$/;
/** Programs that only read, whatever their arguments. */
const READERS = new Set([
  "ls",
  "cat",
  "head",
  "tail",
  "wc",
  "grep",
  "pwd",
  "echo",
  "which",
  "stat",
  "du",
  "df",
  "diff",
  "uname",
]);
/** Programs and subcommands whose arguments are another command. */
const RUNNERS =
  /^(.*\/)?(sudo|doas|env|xargs|time|timeout|nohup|nice|watch|exec|eval|command|ssh|npx|dlx|(ba|z|da)?sh)$/;

/** The words of a command that is a single program call: no redirect, substitution or second command. */
function wordsOf(cmd: string): string[] | undefined {
  if (cmd.length > 4000 || !/^[ \t]*$/.test(cmd.trim().replace(WORD, ""))) return undefined;
  return cmd.match(WORD) ?? undefined;
}

/** The prefix that "always allow" offers: a program with its subcommand, or else the whole command. */
export function suggestPrefix(cmd: string): string | undefined {
  const words = wordsOf(cmd);
  if (!words) return undefined;
  const [program = "", subcommand = ""] = words;
  if (READERS.has(program)) return program;
  if (RUNNERS.test(program) && words.length === 1) return undefined;
  const isNarrow =
    SUBCOMMAND.test(subcommand) &&
    !program.includes("=") &&
    !RUNNERS.test(program) &&
    !RUNNERS.test(subcommand);
  return (isNarrow ? words.slice(0, subcommand === "run" ? 3 : 2) : words).join(" ");
}

export function prefixCovers(prefix: string, cmd: string): boolean {
  const words = wordsOf(cmd);
  return words !== undefined && (wordsOf(prefix)?.every((word, index) => word === words[index]) ?? false);
}
