import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import postgres from "postgres";
import { findProgram, freePort } from "./machine";

const DEBIAN = "/usr/lib/postgresql";
const initdb = findProgram(
  "initdb",
  existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, "bin")) : [],
);

/** PostgreSQL doesn't run as root, and in a sandbox root can become nobody else. */
const isStuckAsRoot =
  process.getuid?.() === 0 && spawnSync("runuser", ["-u", "postgres", "--", "true"]).status !== 0;

export const HAS_POSTGRES = initdb !== undefined && !isStuckAsRoot;

/** A throwaway PostgreSQL on a free loopback port. */
export class Cluster {
  private readonly folder = mkdtempSync("/tmp/weft-pg-");

  private constructor(
    readonly port: number,
    private readonly durable: boolean,
  ) {}

  /** Only a benchmark needs it to wait for the disk. */
  static async create({ durable = true } = {}): Promise<Cluster> {
    const cluster = new Cluster(await freePort(), durable);
    if (process.getuid?.() === 0) execFileSync("chown", ["postgres", cluster.folder]);
    cluster.run("initdb", ["-A", "trust", "-U", "postgres", "-E", "UTF8", "--locale=C", "--no-sync"]);
    cluster.start();
    return cluster;
  }

  get url(): string {
    return `postgres://postgres@127.0.0.1:${this.port}/postgres`;
  }

  get logFile(): string {
    return join(this.folder, "log");
  }

  start(): void {
    this.run("pg_ctl", [
      "start",
      "-w",
      "-l",
      this.logFile,
      "-o",
      `-p ${this.port} -h 127.0.0.1 -k ${this.folder} -c fsync=${this.durable}`,
    ]);
  }

  stop(): void {
    this.run("pg_ctl", ["stop", "-w", "-m", "fast"]);
  }

  remove(): void {
    if (existsSync(join(this.folder, "data", "postmaster.pid"))) this.stop();
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** PostgreSQL refuses to run as root. */
  private run(program: string, args: string[]): void {
    const path = join(dirname(realpathSync(initdb ?? "initdb")), program);
    const all = ["-D", join(this.folder, "data"), ...args];
    const options = { cwd: this.folder, stdio: "pipe" } as const;
    if (process.getuid?.() === 0) execFileSync("runuser", ["-u", "postgres", "--", path, ...all], options);
    else execFileSync(path, all, options);
  }
}

export async function createDatabase(
  clusterUrl: string,
  { name = `weft_${crypto.randomUUID().replaceAll("-", "")}`, template = "template1" } = {},
): Promise<string> {
  const sql = postgres(clusterUrl);
  await sql
    .unsafe(`create database ${name} template ${template} strategy file_copy`)
    .finally(() => sql.end());
  return new URL(name, clusterUrl).href;
}
