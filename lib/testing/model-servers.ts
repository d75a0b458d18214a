import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { findProgram, freePort, scratchFolder } from "./machine";
import { writeTinyModel } from "./tiny-model";

/** Where `.ci/run` installs them. */
const INSTALLED = join(homedir(), ".cache/weft-tests");

export const MODEL_SERVERS = {
  "llama.cpp": findProgram("llama-server", [join(INSTALLED, "llama.cpp/bin")]),
  Ollama: findProgram("ollama", [join(INSTALLED, "ollama/bin")]),
};

export interface ModelServer {
  url: string;
  port: number;
  folder: string;
  stop(): Promise<void>;
}

/** A real server on loopback with the model `tiny`, whose tokens are about 1.5 characters long. */
export async function startModelServer(
  kind: keyof typeof MODEL_SERVERS,
  window: number,
  /** A restart keeps its port, and has its model from the first moment. */
  earlier?: ModelServer,
): Promise<ModelServer> {
  const program = MODEL_SERVERS[kind] ?? "";
  const { folder, port } = earlier ?? { folder: scratchFolder(), port: await freePort() };
  const url = `http://127.0.0.1:${port}`;
  writeTinyModel(folder);
  const env = { HOME: folder, OLLAMA_HOST: url, OLLAMA_NO_CLOUD: "1", OLLAMA_CONTEXT_LENGTH: String(window) };
  const args =
    kind === "Ollama"
      ? "serve"
      : `-m tiny.gguf --alias tiny --host 127.0.0.1 --port ${port} -c ${window} -np 1 -t 1`;
  const child = spawn(program, args.split(" "), { cwd: folder, env, stdio: "ignore", detached: true });
  const exited = once(child, "exit");
  while (
    !(await fetch(`${url}/v1/models`).then(
      ({ ok }) => ok,
      () => false,
    ))
  ) {
    if (child.exitCode !== null || child.signalCode) throw new Error(`${kind} ended as it started.`);
    await sleep(50);
  }
  if (kind === "Ollama" && !earlier)
    await promisify(execFile)(program, ["create", "tiny"], { cwd: folder, env });
  return {
    url,
    port,
    folder,
    async stop(): Promise<void> {
      // Ollama runs its model in a further process of the same group.
      if (child.pid && child.exitCode === null && !child.signalCode) process.kill(-child.pid, "SIGKILL");
      await exited;
    },
  };
}
