import { execFileSync } from "node:child_process";
import { scratchFolder } from "@/lib/testing/machine";
import { call } from "@/lib/testing/mock-provider";

export const exec = (cmd, more = {}) => call("exec_command", { cmd, ...more });
export const write = (file_path, content) => call("write_file", { file_path, content });
export const shell = (cwd, commands) => execFileSync("bash", ["-ec", commands], { cwd, encoding: "utf8" });

export function folderWith(commands) {
  const root = scratchFolder();
  shell(root, commands);
  return root;
}

/** A repository with one commit, whose test fails. */
export const buggyRepository = () =>
  folderWith(`
    git init -q; git config user.name Test; git config user.email test@example.com
    printf 'export function sum(a, b) {\\n  return a - b;\\n}\\n' > sum.mjs
    echo 'import { sum } from "./sum.mjs"; if (sum(1, 2) !== 3) throw new Error("wrong"); console.log("passed");' > test.mjs
    git add .; git commit -qm First`);

let tasks = 0;

/** Runs a task in which the model gives these replies, and returns its id. */
export async function runTask(chat, provider, ...replies) {
  const { task } = await chat.send(provider.script(`Task number ${++tasks}.`, ...replies, ["Done."]));
  await chat.idle();
  return task.id;
}
