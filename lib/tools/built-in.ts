import { editFile } from "./edit-file";
import { execCommand } from "./exec-command";
import { readFile } from "./read-file";
import { runSubagent } from "./run-subagent";
import { searchFiles } from "./search-files";
import type { Tool } from "./tool";
import { writeFile } from "./write-file";

export const BUILT_IN_TOOLS = new Map<string, Tool>(
  [readFile, searchFiles, writeFile, editFile, execCommand, runSubagent].map((tool) => [
    tool.definition.name,
    tool,
  ]),
);
