import { readFileSync } from "node:fs";
import { parseEnv } from "node:util";
import { decode, withLineFeeds } from "./encoding";

/** The variables of a `.env` file, as people write and save it. A value in double quotes may span lines, as a private key does. */
export function readVariables(path: string): Record<string, string> {
  const text = decode(readFileSync(path))?.text;
  if (text === undefined) throw new Error("it isn't text");
  // Node's parser takes a line without `=` for the start of the next name, so it gets one assignment at a time.
  const assignments = withLineFeeds(text).matchAll(
    /^\s*(?:export\s+)?(\w+)[^\S\n]*=[^\S\n]*("[^"=\n]*\n[^"]*"(?=[^\S\n]*$)|.*)/gm,
  );
  return Object.assign(
    {},
    ...[...assignments].map(([, name, value = ""]) => parseEnv(`${name}=${value.trim()}`)),
  );
}
