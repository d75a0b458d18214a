import { execFile } from "node:child_process";
import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import { promisify } from "node:util";
import { LIMITS } from "@/lib/protocol/limits";

/** A package manager opens many connections to one host at once. */
const FRESH_MS = 10_000;
const recent = new Map<string, Promise<string[]>>();

/** A name's addresses, those of IPv4 first. */
export function resolveName(name: string): Promise<string[]> {
  if (isIP(name)) return Promise.resolve([name]);
  const known = recent.get(name);
  if (known) return known;
  const found = askSystem(name).then((addresses) => addresses.sort((a, b) => isIP(a) - isIP(b)));
  recent.set(name, found);
  found.then(
    () => setTimeout(() => recent.delete(name), FRESH_MS).unref(),
    () => recent.delete(name),
  );
  return found;
}

/** Node runs two lookups at a time for the whole server, so one chat's slow names would hold up all others, and the providers'. */
async function askSystem(name: string): Promise<string[]> {
  if (process.platform !== "linux") return (await lookup(name, { all: true })).map(({ address }) => address);
  const { stdout } = await promisify(execFile)("getent", ["ahosts", "--", name], {
    timeout: LIMITS.connectMs,
  }).catch(() => {
    throw new Error(`The name ${name} can't be resolved.`);
  });
  return [...new Set(stdout.match(/^\S+/gm))];
}
