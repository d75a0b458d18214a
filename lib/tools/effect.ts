/**
 * What a call does, as its tool declares it from the arguments. Modes, rules, the order of calls,
 * checkpoints and members' limits look at nothing else. A call with an empty effect changes nothing.
 */
export interface Effect {
  /** What Weft opens for it in the workspace: one file, or any. */
  reads?: OneFile | "workspace";
  /**
   * What it may change:
   * - `jobs`: the chat's own background jobs, and no file
   * - `workspace`: any file there, but for git's own
   * - `repository`: those too
   * - `anything`: whatever Weft's user may, which no checkpoint covers
   */
  writes?: "jobs" | OneFile | "workspace" | "repository" | "anything";
  /** Where it can carry data: to the `host` that Weft fetches from, to `hosts` through the chat's proxy, or further. */
  reaches?: { host: string } | { hosts: string[] } | "search" | "network" | "mcp_server";
  /** The shell command that it runs. */
  runs?: { cmd: string; workdir: string; background: boolean };
  /** The command runs outside the sandbox, with the person's own keys. Only a person can allow that. */
  leavesSandbox?: boolean;
  /** The call uses the chat's browser. */
  browses?: boolean;
  /** The call does nothing but speak to the person, and asks through its approval card. */
  speaks?: "tells" | "asks";
}

/** By the path that the model gave. */
interface OneFile {
  file: string;
}

/** A server's own claim that a tool only reads isn't taken on trust. */
export const MCP_EFFECT: Effect = { writes: "anything", reaches: "mcp_server" };

/** The path of the one file that a call reads or writes. */
export function namedFile({ reads, writes }: Effect): string | undefined {
  return [reads, writes].find((target) => typeof target === "object")?.file;
}

/** Whether Weft itself reads or writes the files, and so knows which, rather than another program. */
export function opensFiles({ reads, writes }: Effect): boolean {
  return reads !== undefined || typeof writes === "object";
}

export function writesFiles({ writes }: Effect): boolean {
  return writes !== undefined && writes !== "jobs";
}

/** The hosts and groups that a call asks the chat's proxy to open. */
export function namedHosts({ reaches }: Effect): string[] {
  return typeof reaches === "object" && "hosts" in reaches ? reaches.hosts : [];
}

/** What is left to allow once some of its hosts are open anyway. */
export function withoutHosts(effect: Effect, isOpen: (host: string) => boolean): Effect {
  if (namedHosts(effect).length === 0) return effect;
  const hosts = namedHosts(effect).filter((host) => !isOpen(host));
  return { ...effect, reaches: hosts.length > 0 ? { hosts } : undefined };
}
