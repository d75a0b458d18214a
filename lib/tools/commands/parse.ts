import { posix } from "node:path";
import { type Command, parse, type Redirection, type Statement } from "unbash";

/** One program call of a command line. */
export interface SimpleCommand {
  /** As they are written, with their quotes. */
  words: string[];
  /** Where it runs, relative to the workspace; `undefined` if only running it would tell. */
  workdir: string | undefined;
  readsPipe: boolean;
}

const MAX_CHARS = 4000;
/** A word of plain characters and quoted runs in which the shell substitutes nothing. */
const LITERAL =
  /^(?:[\p{L}\p{N}_@%+=:,./~*?^[\]-]|\\[ ()|.*[\]]|'[^'\p{C}]*'|"(?:[^"$`\\!\p{C}]|\\[^\p{C}]|\$(?=["|)]))*")+$/u;
/** Builtins that change what the commands after them mean. */
const CHANGES_SHELL =
  /^(export|declare|typeset|local|readonly|alias|source|\.|set|shopt|unset|trap|hash|eval|exec|enable|builtin|command|pushd|popd|read|printf|mapfile|readarray|let|getopts)$/;

export function unquote(word: string): string {
  return word.replace(/'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)/g, "$1$2$3");
}

/**
 * The program calls of a command line, if that is all there is to it: literal words, joined by
 * `|`, `&&`, `||`, `;` or new lines, with no redirect that touches a file.
 */
export function simpleCommands(cmd: string, workdir: string): SimpleCommand[] | undefined {
  if (cmd.length > MAX_CHARS || /(?![\n\t])\p{C}/u.test(cmd)) return undefined;
  const script = parse(cmd);
  if (script.errors?.length) return undefined;
  const calls = script.commands.flatMap(callsOf);
  const found: SimpleCommand[] = [];
  let [folder, moved]: [string | undefined, boolean] = [workdir, false];
  for (const call of calls) {
    const words = call && wordsOf(call.command);
    if (!call || !words) return undefined;
    const program = unquote(call.command.name?.text ?? "");
    if (calls.length > 1 && CHANGES_SHELL.test(program)) return undefined;
    // Only `&&` makes sure that a `cd` before it has worked.
    if (moved && call.after !== "&&" && call.after !== "|") folder = undefined;
    found.push({ words, workdir: folder, readsPipe: call.after === "|" });
    if (program !== "cd") continue;
    moved = true;
    const isPlain =
      words.length === 2 &&
      /^[^-~/*?[\\][^*?[\\]*$/.test(unquote(words[1] ?? "")) &&
      call.after !== "||" &&
      !call.inPipeline;
    folder = folder && isPlain ? posix.join(folder, unquote(words[1] ?? ""), ".") : undefined;
  }
  return found.length > 0 ? found : undefined;
}

interface Call {
  command: Command;
  /** The operator before it. */
  after: string;
  inPipeline: boolean;
}

/** `undefined` stands for anything but a plain call. */
function callsOf({ command, background }: Statement): (Call | undefined)[] {
  if (background) return [undefined];
  const [pipelines, operators] =
    command.type === "AndOr" ? [command.commands, command.operators] : [[command], []];
  return pipelines.flatMap((pipeline, position) => {
    if (pipeline.type === "Pipeline" && pipeline.prefixes.length > 0) return undefined;
    const nodes = pipeline.type === "Pipeline" ? pipeline.commands : [pipeline];
    return nodes.map((node, index) =>
      node.type === "Command"
        ? {
            command: node,
            after: index > 0 ? "|" : (operators[position - 1] ?? ";"),
            inPipeline: nodes.length > 1,
          }
        : undefined,
    );
  });
}

function wordsOf({ name, prefix, suffix, redirects }: Command): string[] | undefined {
  if (!name || !redirects.every(touchesNoFile)) return undefined;
  const words = [...prefix, name, ...suffix].flatMap((node) =>
    node.type === "Word" || node.type === "Assignment" ? node.text : [],
  );
  return words.every((word) => LITERAL.test(word)) ? words : undefined;
}

function touchesNoFile(redirect: Redirection): boolean {
  if (redirect.type !== "Redirect" || redirect.descriptor?.type === "FileDescriptorVariable") return false;
  return redirect.operator === ">&"
    ? /^[12]$/.test(redirect.target?.text ?? "")
    : redirect.target?.text === "/dev/null";
}
