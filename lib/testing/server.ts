import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { freePort, scratchFolder } from "./machine";

export const TOKEN = "test-token";
/** For tests that wait until a dead instance's work is taken over. */
export const SHORT_LEASE = { WEFT_LEASE_SECONDS: "3" };
const BIN = resolve("bin/weft.mjs");

type Variables = Record<string, string | undefined>;

function environment(variables: Variables): NodeJS.ProcessEnv {
  return {
    NODE_ENV: "production",
    PATH: process.env.PATH,
    HOME: process.env.HOME,
    WEFT_TOKEN: TOKEN,
    ...variables,
  };
}

/** Runs the `weft` command to its end. If a signal ends it, that is its code. */
export function weftCommand(
  args: string[],
  variables: Variables = {},
  bin = BIN,
  timeout = 60_000,
): Promise<{ code: unknown; output: string }> {
  return new Promise((done) => {
    const options = { env: environment(variables), cwd: scratchFolder(), timeout };
    execFile(process.execPath, [bin, ...args], options, (error, out, err) =>
      done({ code: error ? (error.code ?? error.signal) : 0, output: (out + err).trim() }),
    );
  });
}

/** The production server as a process of its own, on a port that it keeps across restarts. */
export class Server {
  process: ChildProcess | undefined;
  output = "";

  private constructor(
    readonly variables: Variables,
    private readonly bin: string,
  ) {}

  static async start(variables: Variables, bin = BIN): Promise<Server> {
    const server = new Server({ PORT: String(await freePort()), ...variables }, bin);
    await server.restart();
    return server;
  }

  get url(): string {
    return `http://127.0.0.1:${this.variables.PORT}`;
  }

  async restart(): Promise<void> {
    const child = spawn(process.execPath, [this.bin, "--no-open"], {
      env: environment(this.variables),
      cwd: scratchFolder(),
    });
    this.process = child;
    await new Promise<void>((ready, fail) => {
      const hear = (chunk: Buffer): void => {
        this.output += chunk;
        if (chunk.includes("Weft is ready")) ready();
      };
      child.stdout.on("data", hear);
      child.stderr.on("data", hear);
      child.on("exit", () => fail(new Error(`The server ended: ${this.output}`)));
    });
  }

  /** Resolves to the exit code. */
  async stop(signal: NodeJS.Signals = "SIGKILL"): Promise<number | null> {
    const child = this.process;
    if (!child || child.exitCode !== null || child.signalCode) return null;
    child.kill(signal);
    return (await once(child, "exit"))[0];
  }
}
