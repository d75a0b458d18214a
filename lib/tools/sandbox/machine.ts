import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { promisify } from "node:util";
import { describeError, errorCode } from "@/lib/common/text";
import { ChatNetwork } from "../network/chat-network";
import { ChatNetworks } from "../network/chat-networks";
import { mountArguments } from "./mounts";
import { systemMounts } from "./system";
import { foldersOnPath } from "./toolchains";

export const SHELL = existsSync("/bin/bash") ? "/bin/bash" : "/bin/sh";
export const ISOLATION = ["--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session"];
const APPARMOR_SWITCH = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

/** What this machine gives a sandbox. */
export interface Machine {
  onPath: string[];
  /** bubblewrap has `--bind-fd` from 0.10, and in the distributions' updates of older versions. */
  canBindOpen: boolean;
  /** Where `nsenter` is missing or refused, each command has a loopback to itself, and no proxy. */
  networks?: ChatNetworks;
}

/** Tries bubblewrap out. If it doesn't work, the result says why. */
export async function inspectMachine(): Promise<Machine | string> {
  if (process.platform !== "linux") return "bubblewrap needs Linux";
  const bwrap = (args: string[]): Promise<{ stdout: string }> =>
    promisify(execFile)("bwrap", args, { timeout: 5000 });
  try {
    const canBindOpen = (await bwrap(["--help"])).stdout.includes("--bind-fd");
    const trial = [...mountArguments(systemMounts()), SHELL, "-c", "true"];
    await bwrap([...ISOLATION, ...trial]);
    const networks = await workingNetworks(["bwrap", ...ISOLATION, "--share-net", ...trial]);
    return { onPath: foldersOnPath(), canBindOpen, networks };
  } catch (error) {
    const isRestricted = existsSync(APPARMOR_SWITCH) && readFileSync(APPARMOR_SWITCH, "utf8").trim() === "1";
    return explainFailure(error, isRestricted);
  }
}

async function workingNetworks(trial: string[]): Promise<ChatNetworks | undefined> {
  try {
    const network = await ChatNetwork.open();
    const [program = "", ...args] = [...network.entry, ...trial];
    await promisify(execFile)(program, args, { timeout: 5000 }).finally(() => network.close());
    return new ChatNetworks();
  } catch {
    return undefined;
  }
}

export function explainFailure(error: unknown, isRestrictedByAppArmor: boolean): string {
  if (errorCode(error) === "ENOENT") return "bubblewrap isn't installed";
  const said = /bwrap: (.*)/.exec(describeError(error))?.[1] ?? "it failed to start";
  // These two messages are how bubblewrap fails under Ubuntu's restriction.
  return isRestrictedByAppArmor || /RTM_NEWADDR|setting up uid map/.test(said)
    ? `bubblewrap doesn't work here: ${said}. On Ubuntu 24.04, AppArmor blocks it: load its profile bwrap-userns-restrict, as "Ubuntu 24.04" in docs/tools.md shows`
    : `bubblewrap doesn't work here: ${said}`;
}
