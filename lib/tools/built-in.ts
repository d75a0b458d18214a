import { askUser } from "./ask-user";
import { editFile } from "./edit-file";
import { execCommand } from "./exec-command";
import { jobOutput, stopJob } from "./jobs";
import { readFile } from "./read-file";
import { runSubagent } from "./run-subagent";
import { searchFiles } from "./search-files";
import type { Tool } from "./tool";
import { updateTodos } from "./update-todos";
import { useSkill } from "./use-skill";
import { webFetch } from "./web-fetch";
import { writeFile } from "./write-file";

export const BUILT_IN_TOOLS = new Map<string, Tool>(
  [
    readFile,
    searchFiles,
    writeFile,
    editFile,
    execCommand,
    runSubagent,
    jobOutput,
    stopJob,
    webFetch,
    updateTodos,
    askUser,
    useSkill,
  ].map((tool) => [tool.definition.name, tool]),
);
