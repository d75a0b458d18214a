import { readdir, readFile, readlink } from "node:fs/promises";
import { endianness } from "node:os";
import ipaddr from "ipaddr.js";

// Linux lists a network's sockets with their inodes, and each process's open files with the same numbers.
// That tells which command a connection comes from, and which ports are a job's.

export interface Endpoint {
  address: string;
  port: number;
}

interface Row {
  local: string;
  remote: string;
  isListening: boolean;
  inode: string;
}

const portOf = (endpoint: string): number => Number.parseInt(endpoint.slice(-4), 16);

function addressOf(endpoint: string): string {
  const bytes = Buffer.from(endpoint.slice(0, -5), "hex");
  const address = ipaddr.fromByteArray([...(endianness() === "LE" ? bytes.swap32() : bytes)]);
  return ipaddr.process(address.toString()).toString();
}

const textOf = (path: string): Promise<string> => readFile(path, "utf8").catch(() => "");
const namesIn = (path: string): Promise<string[]> => readdir(path).catch(() => []);

/** The TCP sockets of one command's processes. */
export class ProcessSockets {
  /** The processes that had sockets at the last search. Most new ones are theirs too. */
  private holders: string[] = [];
  private listeners: { inodes: string; found: Endpoint[] } = { inodes: "", found: [] };

  constructor(private readonly rootPid: number) {}

  /** Whether the connection between two ports of 127.0.0.1 is theirs. */
  async hasConnection(from: number, to: number): Promise<boolean> {
    const isAt = (endpoint: string, port: number): boolean =>
      portOf(endpoint) === port && addressOf(endpoint) === "127.0.0.1";
    const row = (await this.rows()).find(({ local, remote }) => isAt(local, from) && isAt(remote, to));
    if (!row) return false;
    return (await this.inodesOf(this.holders)).has(row.inode) || (await this.search()).has(row.inode);
  }

  /** Where they accept connections, by port. */
  async listening(): Promise<Endpoint[]> {
    const rows = (await this.rows()).filter(({ isListening }) => isListening);
    const inodes = rows.map(({ inode }) => inode).join();
    if (inodes === this.listeners.inodes) return this.listeners.found;
    const own = await this.search();
    const found = rows
      .filter(({ inode }) => own.has(inode))
      .map(({ local }) => ({
        address: addressOf(local)
          .replace(/^0\.0\.0\.0$/, "127.0.0.1")
          .replace(/^::$/, "::1"),
        port: portOf(local),
      }));
    this.listeners = { inodes, found: found.sort((a, b) => a.port - b.port) };
    return found;
  }

  private async rows(): Promise<Row[]> {
    const tables = await Promise.all(
      ["tcp", "tcp6"].map((table) => textOf(`/proc/${this.rootPid}/net/${table}`)),
    );
    // A closed connection stays listed for a minute, with the inode 0.
    const open = /^ *\d+: (\S+) (\S+) (\w\w)(?: +\S+){5} +([1-9]\d*)/gm;
    return [...tables.join("").matchAll(open)].map(([, local = "", remote = "", state, inode = ""]) => ({
      local,
      remote,
      isListening: state === "0A",
      inode,
    }));
  }

  private async search(): Promise<Set<string>> {
    const tree = [String(this.rootPid)];
    const [inodes, holders] = [new Set<string>(), new Set<string>()];
    for (const pid of tree) {
      const threads = await namesIn(`/proc/${pid}/task`);
      const children = await Promise.all(threads.map((id) => textOf(`/proc/${pid}/task/${id}/children`)));
      tree.push(...(children.join(" ").match(/\d+/g) ?? []));
      for (const inode of await this.inodesOf([pid])) {
        inodes.add(inode);
        holders.add(pid);
      }
    }
    this.holders = [...holders];
    return inodes;
  }

  private async inodesOf(pids: string[]): Promise<Set<string>> {
    const targets: string[] = [];
    for (const pid of pids) {
      const descriptors = await namesIn(`/proc/${pid}/fd`);
      targets.push(
        ...(await Promise.all(descriptors.map((fd) => readlink(`/proc/${pid}/fd/${fd}`).catch(() => "")))),
      );
    }
    return new Set(targets.flatMap((target) => /^socket:\[(\d+)\]$/.exec(target)?.[1] ?? []));
  }
}
