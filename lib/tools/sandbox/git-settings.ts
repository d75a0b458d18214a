import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, resolve } from "node:path";
import type { NamedUser } from "@/lib/protocol/messages";
import { defaultFileSettings, globalConfigFiles, type Setting, settingsIn } from "../git/personal-settings";
import { GIVEN, type GivenFiles } from "./given-files";
import { type Mount, readOnly } from "./mounts";

export const GIT_CONFIG = `${GIVEN}/gitconfig`;

/** git's own sections. Other programs keep tokens in sections of theirs, under any name. */
const PASSED_SECTION =
  /^(add|advice|alias|am|apply|author|blame|branch|checkout|clean|clone|color|column|commit|committer|core|diff|feature|fetch|filter|format|gc|gpg|grep|http|i18n|index|init|lfs|log|mailmap|merge|notes|pack|protocol|pull|push|rebase|remote|rerere|revert|safe|stash|status|submodule|tag|transfer|url|user|versionsort|worktree)\./;
const CREDENTIAL = /(password|token|secret|cookiefile|extraheader|sslkey|sslcert|signingkey)$/;
const RUNS_A_PROGRAM =
  /(command|program|driver|textconv|editor|pager|askpass|fsmonitor|hookspath?|tool|external|gitproxy|templatedir|uploadpack|receivepack|vcs|hook)$|^lfs\.(extension|customtransfer)\./;
/** A user in an address may be a token. Over SSH it is only a name, such as `git`. */
const ADDRESS_WITH_SECRET = /\bhttps?:\/\/[^/\s]*@|[^/\s:]+:[^/\s]+@/;
const NAMES_A_FILE =
  /^(core\.(excludes|attributes)file|commit\.template|mailmap\.file|http\.(.+\.)?sslcainfo)$/;
const INCLUDE = /^include(if\..+)?\.path$/;
const MAX_INCLUDE_DEPTH = 10;

/**
 * The person's global git settings as files for a sandbox, without credentials and without what runs
 * programs unasked. Includes stay includes, so their conditions hold for each repository in the workspace.
 * A member gets none of them, and commits under their own name.
 */
export async function gitSettings(
  given: GivenFiles,
  member: NamedUser | undefined,
  readOnlyGitFolders: string[],
): Promise<Mount[]> {
  const mounts = new Map<string, Mount>();
  const give = async (contents: string | Buffer): Promise<string> => {
    const from = await given.put(contents);
    const at = `${GIVEN}/git/${basename(from)}`;
    mounts.set(at, readOnly(at, from));
    return at;
  };

  async function passOn([key, value]: Setting, file: string, depth: number): Promise<Setting[]> {
    const path = resolve(dirname(file), withRealHome(value));
    if (ADDRESS_WITH_SECRET.test(key) || ADDRESS_WITH_SECRET.test(value)) return [];
    if (INCLUDE.test(key)) {
      const included = depth < MAX_INCLUDE_DEPTH ? await passOnAll(path, depth + 1) : [];
      const condition = key.replace(/(?<=^includeif\.gitdir(\/i)?:)(~|\.)(?=\/)/, (start) =>
        start === "~" ? homedir() : dirname(file),
      );
      return included.length > 0 ? [[condition, await give(configText(included))]] : [];
    }
    if (NAMES_A_FILE.test(key)) {
      const contents = await readFile(path).catch(() => undefined);
      return contents ? [[key, await give(contents)]] : [];
    }
    if (key.startsWith("filter.") && !key.startsWith("filter.lfs.")) return refusingFilter(key);
    const isLeftOut = CREDENTIAL.test(key) || RUNS_A_PROGRAM.test(key) || value.startsWith("!");
    return PASSED_SECTION.test(key) && !isLeftOut ? [[key, value]] : [];
  }

  async function passOnAll(file: string, depth = 0): Promise<Setting[]> {
    return (await Promise.all((await settingsIn(file)).map((each) => passOn(each, file, depth)))).flat();
  }

  const own: Setting[][] = member
    ? [
        [
          ["user.name", member.name],
          ["user.email", `${member.id}@weft.invalid`],
        ],
      ]
    : await Promise.all([
        ...defaultFileSettings().map((setting) => passOn(setting, "/", 0)),
        ...globalConfigFiles().map((file) => passOnAll(file)),
      ]);
  // LFS stores a changed file even to tell that it has changed. Where no commit can follow, any place will do.
  const lfsInTmp = await give(configText([["lfs.storage", "/tmp/.git-lfs"]]));
  const ofReadOnly = [...new Set(readOnlyGitFolders)].flatMap((folder) =>
    ["", "/"].map(
      (end): Setting => [`includeif.gitdir:${folder.replace(/[*?[\\]/g, "\\$&")}${end}.path`, lfsInTmp],
    ),
  );
  const text = configText([["include.path", "/etc/gitconfig"], ...own.flat(), ...ofReadOnly]);
  return [readOnly(GIT_CONFIG, await given.put(text)), ...mounts.values()];
}

function withRealHome(path: string): string {
  return path.replace(/^~(?=\/)/, homedir());
}

/** Without its filter a file would be stored as it is, perhaps unencrypted. So git fails on such a file, and says why. */
function refusingFilter(key: string): Setting[] {
  const filter = key.slice(0, key.lastIndexOf("."));
  const refusal = `echo "This file needs a filter from the user's global git settings, which the sandbox doesn't run. Leave it to the user." >&2; exit 1`;
  return [
    [`${filter}.clean`, refusal],
    [`${filter}.smudge`, refusal],
    [`${filter}.required`, "true"],
  ];
}

function configText(settings: Setting[]): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  return settings
    .map(([key, value]) => {
      const [, section, subsection, name] = /^([^.]+)(?:\.(.*))?\.([^.]+)$/.exec(key) ?? [];
      const header = subsection === undefined ? section : `${section} ${quoted(subsection)}`;
      return `[${header}]\n\t${name} = ${quoted(value)}\n`;
    })
    .join("");
}
