import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Sandbox } from "@/lib/tools/commands/sandbox";
import { ToolEnvironment } from "@/lib/tools/environment";
import { Workspace } from "@/lib/tools/files/workspace";
import { scratchFolder } from "./machine";

export function writeFiles(root, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

/** The real tools on a new folder, which holds Weft's data folder at `deep/data` and its `.env`. */
export async function toolRig(files = {}, { sandboxed = false, extraTools = [] } = {}) {
  const root = writeFiles(scratchFolder(), { "deep/data/secret": "hush", ".env": "KEY=hush", ...files });
  let shown: unknown;
  const environment = new ToolEnvironment({
    workspace: await Workspace.open(root, [join(root, "deep/data"), join(root, ".env")]),
    sandbox: await Sandbox.detect(sandboxed),
    basePrompt: "Be brief.",
    extraTools,
    clearToStart: async () => shown,
  });
  const callOf = (name, input) => ({ name, arguments: JSON.stringify(input) });
  return {
    root,
    environment,
    problem: (name, input) => environment.findProblem(callOf(name, input)),
    async show(name, input) {
      shown = await environment.preview(callOf(name, input), new AbortController().signal);
      return shown;
    },
    async run(name, input, { signal = new AbortController().signal, onPiece = undefined } = {}) {
      const pieces = environment.executeTool(callOf(name, input), signal);
      let output = "";
      while (true) {
        const { done, value } = await pieces.next();
        if (done) return { status: value.status, output: output + (value.note ?? "") };
        if (onPiece) onPiece(value);
        else output += value;
      }
    },
  };
}
