import { createHash } from "node:crypto";

const KEPT_CHARS = 55;

/** A name that every provider takes. A hash keeps names apart that had to be changed to fit. */
export function toolName(server: string, tool: string): string {
  const name = `mcp__${server}__${tool}`;
  if (/^[\w-]{1,64}$/.test(name)) return name;
  return `${name.replace(/[^\w-]/g, "_").slice(0, KEPT_CHARS)}_${createHash("sha256").update(name).digest("hex").slice(0, 8)}`;
}

/** What the names of all of a server's tools start with. */
export function toolPrefix(server: string): string {
  return `mcp__${server}__`.replace(/[^\w-]/g, "_").slice(0, KEPT_CHARS);
}
