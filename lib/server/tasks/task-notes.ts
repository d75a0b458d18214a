import { ellipsize, formatCount } from "@/lib/common/text";
import { type GitPlace, runGit } from "@/lib/git/run-git";
import type { ApprovalMode } from "@/lib/protocol/resources";
import { describeMode } from "@/lib/tools/mode-notes";
import { findRepository } from "@/lib/tools/sandbox/repository";

const STATUS_LINES = 30;
/** The prompt waits for it. */
const STATUS_MS = 3000;

/** What the model is told with a prompt, by topic. The engine leaves out what hasn't changed. */
export async function notesFor(
  mode: ApprovalMode,
  hosts: string[],
  place: GitPlace,
): Promise<Record<string, string>> {
  const git = await statusOf(place).catch(() => undefined);
  const open =
    hosts.length > 0
      ? `Commands reach these hosts unasked: ${ellipsize(hosts.toSorted().join(", "), 1000)}.`
      : "No host is open unasked.";
  return {
    mode: describeMode(mode),
    ...(place.sandbox.networks && { hosts: open }),
    ...(git && { git }),
  };
}

async function statusOf(place: GitPlace): Promise<string | undefined> {
  if (!(await findRepository(place.workspace))) return undefined;
  const signal = AbortSignal.any([place.signal, AbortSignal.timeout(STATUS_MS)]);
  const options = [
    "-c",
    "core.quotePath=false",
    "-c",
    "color.status=false",
    "status",
    "--short",
    "--no-branch",
    "--ignore-submodules=dirty",
  ];
  const { ending, output } = await runGit({ ...place, signal }, [...options, "--", "."]);
  if (ending !== 0) return undefined;
  const lines = output.split("\n").filter(Boolean);
  if (lines.length === 0) return "git status shows nothing uncommitted.";
  const more = lines.length > STATUS_LINES ? [`and ${formatCount(lines.length - STATUS_LINES)} more`] : [];
  return [
    "git status --short shows:",
    ...lines.slice(0, STATUS_LINES).map((line) => ellipsize(line, 200)),
    ...more,
  ].join("\n");
}
