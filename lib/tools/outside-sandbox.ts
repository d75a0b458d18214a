import { dirname } from "node:path";
import { CodedError } from "@/lib/engine/coded-error";
import { commandEnvironment } from "./commands/environment";
import type { Workspace } from "./files/workspace";
import { configVariables } from "./git/config-variables";
import { agentsGitSetup, type SetupFile } from "./git/repository-setup";
import { SHELL } from "./sandbox/machine";
import type { Prepared } from "./sandbox/sandbox";
import type { ToolContext } from "./tool";

/** What leads programs to the person's agents, keyring and daemons. */
const PERSONAL =
  /^(GIT_SSH(_COMMAND)?|GNUPGHOME|GH_(HOST|CONFIG_DIR)|DOCKER_(HOST|CONTEXT|CONFIG|CERT_PATH|TLS_VERIFY)|KUBECONFIG|XDG_RUNTIME_DIR|DBUS_SESSION_BUS_ADDRESS)$/;

/** What the person has to see before a command leaves the sandbox. It throws if the command can't be allowed as it is. */
export async function gitSetupToShow(cmd: string, { workspace, chat }: ToolContext): Promise<SetupFile[]> {
  const { isCopy, project, root } = workspace;
  if (isCopy && cmd.replaceAll(root === project.root ? "\0" : root, "").includes(project.root))
    throw new CodedError(
      "invalid_path",
      `Outside the sandbox, ${project.root} is the user's project and not this chat's copy. The command starts in the copy, so use relative paths.`,
    );
  // A copy that isn't made yet will have what the project has.
  const setup = isCopy && root === project.root ? undefined : await agentsGitSetup(workspace);
  const jobs = setup ? (await chat.jobs.running()).filter(({ writes }) => writes) : [];
  if (jobs.length > 0)
    throw new CodedError(
      "jobs_running",
      `A job could change git's hooks or settings after the user has seen them, so no command leaves the sandbox now. Stop ${jobs.map(({ id }) => id).join(", ")} first.`,
    );
  return setup ?? [];
}

/** Throws unless the hooks and settings are still those that the person saw. */
export async function requireShownSetup(cmd: string, context: ToolContext): Promise<void> {
  const seen = context.shown?.type === "command" ? context.shown.git_setup : undefined;
  if (JSON.stringify(await gitSetupToShow(cmd, context)) !== JSON.stringify(seen))
    throw new CodedError(
      "preview_outdated",
      "git's hooks or settings aren't those that the user was shown, so the command did not run. Call it again.",
    );
}

export function launchOutside(cmd: string, { isCopy, root }: Workspace): Prepared {
  const personal = Object.entries(process.env).filter(([name]) => PERSONAL.test(name));
  const env = {
    ...commandEnvironment({ network: true, ownHome: true }),
    ...Object.fromEntries(personal),
    // Any folder could pass for a bare repository, with settings that nobody was shown.
    ...configVariables([["safe.bareRepository", "explicit"]]),
    ...(isCopy && { GIT_CEILING_DIRECTORIES: dirname(root) }),
  };
  return { argv: [SHELL, "-c", "--", cmd], env, hints: [], notes: async () => [] };
}
