import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Workspace } from "@/lib/tools/files/workspace";
import { NO_EXTRA_TOOLS, ToolEnvironment } from "@/lib/tools/pipeline/pipeline";
import { Sandbox } from "@/lib/tools/sandbox/sandbox";
import { lacks, scratchFolder } from "./machine";

export function writeFiles(root, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

/** The real tools on a new folder, which holds Weft's data folder at `deep/data` and its `.env`. */
export async function toolRig(
  files = {},
  { sandboxed = false, extraTools = NO_EXTRA_TOOLS, root = scratchFolder(), readable = [] } = {},
) {
  writeFiles(root, { "deep/data/secret": "hush", ".env": "KEY=hush", ...files });
  let shown: unknown;
  const environment = new ToolEnvironment({
    workspace: await Workspace.open(root, [join(root, "deep/data"), join(root, ".env")]),
    sandbox: await Sandbox.detect({ enabled: sandboxed, homes: scratchFolder(), readable }),
    basePrompt: "Be brief.",
    extraTools,
    clearToStart: async () => shown,
  });
  const seen = new Map();
  const callOf = (name, input) => {
    const written = { name, arguments: JSON.stringify(input) };
    return { ...written, normalized_arguments: environment.normalize(written) };
  };
  return {
    root,
    environment,
    problem: (name, input) => environment.findProblem(callOf(name, input)),
    async show(name, input) {
      shown = await environment.preview(callOf(name, input), new AbortController().signal);
      return shown;
    },
    async run(name, input, { signal = new AbortController().signal, onPiece = undefined } = {}) {
      const pieces = environment.executeTool(callOf(name, input), signal, seen);
      let output = "";
      while (true) {
        const { done, value } = await pieces.next();
        for (const [path, hash] of Object.entries(value.file_hashes ?? {})) seen.set(path, hash);
        if (done) return { status: value.status, output: output + (value.note ?? "") };
        if (onPiece) onPiece(value);
        else output += value;
      }
    },
  };
}

export const hasSandbox = async () =>
  !lacks("bubblewrap", (await Sandbox.detect({ enabled: true, homes: "", readable: [] })).active);

/** A rig that is also a function which runs one command. */
export async function shell(sandboxed, options = {}) {
  const rig = await toolRig({}, { sandboxed, ...options });
  return Object.assign((cmd, input, more) => rig.run("exec_command", { cmd, ...input }, more), rig);
}
