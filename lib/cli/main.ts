import { parseArgs } from "node:util";
import { describeError, errorCode } from "@/lib/common/text";
import { invalid, isRefused } from "@/lib/protocol/errors";
import { loadConfig } from "@/lib/server/config/config";
import manifest from "@/package.json";
import { runBackupCommand } from "./backup";
import { check } from "./check";
import { serve } from "./serve";

const HELP = `Weft, a self-hosted web chat with a tool-using agent.

Usage: weft [command] [options]

Commands:
  serve             Run the server (the default)
  backup [file]     Write everything in the database to one file
  restore <file>    Replace everything in the database with a backup
  check <file>      Check the order of a Trace, a history or a captured stream; - reads stdin

Options, each in place of a variable:
  --port <number>        PORT, 3000
  --host <address>       WEFT_HOST, 127.0.0.1
  --data-dir <folder>    WEFT_DATA_DIR, ~/.weft
  --database-url <url>   DATABASE_URL; without it, the embedded database
  --public-url <url>     WEFT_PUBLIC_URL, the address behind a proxy
  --model <id>           WEFT_MODEL

Other options:
  --no-open              Don't open a browser
  --force                For backup: replace the file if it exists
  --running              For check: the input may end in the middle of a task
  --dev                  Reload pages and routes as they change (in a checkout)
  -h, --help
  -v, --version`;

const text = { type: "string" } as const;
const flag = { type: "boolean" } as const;
const OPTIONS = {
  port: text,
  host: text,
  "data-dir": text,
  "database-url": text,
  "public-url": text,
  model: text,
  "no-open": flag,
  force: flag,
  running: flag,
  dev: flag,
  help: { ...flag, short: "h" },
  version: { ...flag, short: "v" },
} as const;

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({ options: OPTIONS, allowPositionals: true });
  const [command = "serve", file, ...extra] = positionals;
  if (values.help) return console.log(HELP);
  if (values.version) return console.log(manifest.version);
  if (!["serve", "backup", "restore", "check"].includes(command))
    throw invalid(`There is no command ${JSON.stringify(command)}: see weft --help.`);
  if (extra.length > 0 || (command === "serve" && file))
    throw invalid("There are too many arguments: see weft --help.");
  if (command === "check") return check(file, { running: values.running ?? false });

  const flags = {
    PORT: values.port,
    WEFT_HOST: values.host,
    WEFT_DATA_DIR: values["data-dir"],
    DATABASE_URL: values["database-url"],
    WEFT_PUBLIC_URL: values["public-url"],
    WEFT_MODEL: values.model,
  };
  const config = loadConfig({
    ...process.env,
    ...Object.fromEntries(Object.entries(flags).filter(([, value]) => value)),
  });
  if (command === "backup" || command === "restore")
    return runBackupCommand(config, command, file, { force: values.force ?? false });
  return serve(config, { dev: values.dev ?? false, open: !values["no-open"] });
}

main().catch((error: unknown) => {
  if (errorCode(error)?.startsWith("ERR_PARSE_ARGS"))
    console.error(`${describeError(error).split(". ")[0]}: see weft --help.`);
  else console.error(isRefused(error) ? error.message : error);
  process.exit(1);
});
