import { homedir } from "node:os";
import { describeError, errorCode } from "@/lib/common/text";
import { readVariables } from "../text/env-file";
import type { McpConfig } from "./config";

export type Variables = Record<string, string | undefined>;

const REFERENCE = /\$\{(env:|input:)?([\w-]+?)(?::-([^}]*))?\}/g;

function readEnvFile(path: string | undefined): Record<string, string> {
  try {
    return path ? readVariables(path) : {};
  } catch (error) {
    throw new Error(`Its envFile ${path} can't be read (${errorCode(error) ?? describeError(error)}).`);
  }
}

/** Fills in `${NAME}`, `${env:NAME}` and `${NAME:-default}`. Also gives the values used, which may be secret. */
export function withVariables(
  config: McpConfig,
  variables: Variables,
): { config: McpConfig; used: string[] } {
  const known = new Map(Object.entries({ userHome: homedir(), ...variables }));
  const used: string[] = [];
  const fill = (text: string, isArgument = false): string =>
    text.replace(REFERENCE, (whole, kind: string | undefined, name: string, fallback?: string) => {
      const own = isArgument ? config.env?.[name] : undefined;
      const set = own === undefined ? known.get(kind === "input:" ? "" : name) : fill(own);
      const found = set || (fallback ?? set);
      // An argument may be a script, with placeholders of its own.
      if (found === undefined && isArgument && !kind && /[a-z]/.test(name) && name !== "workspaceFolder")
        return whole;
      if (found === undefined)
        throw new Error(
          `Its settings use ${whole}, which isn't set. Set it for Weft, or write the value in its place.`,
        );
      used.push(found);
      return found;
    });
  const fillValues = (record: Record<string, string> = {}): Record<string, string> =>
    Object.fromEntries(Object.entries(record).map(([name, text]) => [name, fill(text)]));
  const fillPath = (path: string | undefined): string | undefined =>
    path && fill(path).replace(/^~(?=\/|$)/, homedir());

  const { command, args, cwd, env, url, headers } = config;
  const filled = command
    ? {
        command: fillPath(command),
        args: args?.map((text) => fill(text, true)),
        cwd: fillPath(cwd),
        env: { ...readEnvFile(fillPath(config.envFile)), ...fillValues(env) },
      }
    : { url: url && fill(url), headers: fillValues(headers) };
  return { config: { ...config, ...filled }, used };
}
