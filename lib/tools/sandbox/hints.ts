import { homedir } from "node:os";

// The kernel refuses in a few bare words. These tell the model what the sandbox had to do with it.

export interface Hint {
  /** What a command prints when it runs into this. Without one, its failure is the sign. */
  sign?: RegExp;
  text: string;
  /** The sign is too common to mean anything in the output of a command that succeeded. */
  needsFailure?: true;
}

const REFUSED_WRITE = /Read-only file system|Device or resource busy|EROFS|EBUSY/i;
/** git often gives no reason, and a stash fails without a word. */
const WRITING_GIT =
  /\bgit\s[^;&|\n]*?\b(stash|add|commit|checkout|switch|restore|reset|merge|rebase|cherry-pick|revert|pull|fetch|tag|rm|mv|am|config|branch|worktree)\b/;

const READ_ONLY: Hint = {
  sign: REFUSED_WRITE,
  text: 'With access "read", the workspace is read-only. To change files, use "write", or "full" to change .git too.',
};
const PLANNING: Hint = {
  sign: REFUSED_WRITE,
  text: "In the mode plan, the workspace is read-only. Put the change into the plan.",
};
const PROTECTED: Hint = {
  sign: REFUSED_WRITE,
  text: '.git, the files that no checkpoint covers and those with a hard link elsewhere are read-only for this command. To change them, as a commit does, call it with access "full", which asks the user.',
};
const OUTSIDE: Hint = {
  sign: REFUSED_WRITE,
  text: "Outside the workspace, the sandbox can write only to its own /tmp and ~, but for the settings there. ~ is the sandbox's home, not the user's. Ask them to make any other change.",
};
const UNSEEN: Hint = {
  sign: /No such file|Not a directory|ENOENT/,
  text: "The sandbox doesn't show the user's files outside the workspace, and ~ is the sandbox's home, not theirs.",
  needsFailure: true,
};
const NO_SOCKETS: Hint = {
  sign: /Address family not supported|EAFNOSUPPORT/i,
  text: 'With access "read", a command can use no Unix socket. For a socket of its own use "write", and for a running program\'s use "full", which asks the user.',
};
const COVERED_CHANNEL: Hint = {
  sign: /Connection refused|ECONNREFUSED|ENOTSOCK|Permission denied|EACCES|(not|n't|failed to) connect/i,
  text: 'A command that runs unasked can\'t reach the sockets and pipes of running programs. To use one, call it with access "full", which asks the user.',
};
/** In a copy, `access: "full"` runs unasked too. */
const COVERED_IN_COPY: Hint = {
  sign: COVERED_CHANNEL.sign,
  text: "A command that runs unasked can't reach the sockets and pipes of running programs. To use one, call it with network true, which asks the user.",
};
const NO_SIGNING: Hint = {
  sign: /failed to sign|failed to write commit object|unable to sign|user\.signingkey/,
  text: "The user signs their commits, and the sandbox has no key, so nothing was committed or tagged. Ask them to do it, or whether it may go unsigned.",
};
const NO_CREDENTIALS: Hint = {
  sign: /\bE40[13]\b|401 (Unauthorized|Client Error)|could not read Username|Permission denied \(publickey/,
  text: 'The sandbox has the user\'s registries and git settings, but none of their tokens or keys. Ask them to run this, or call it with access "host", which asks them.',
  needsFailure: true,
};

const NO_WAY_OUT: Hint = {
  sign: /ENOTFOUND|EAI_AGAIN|ENETUNREACH|Could not resolve host|failure in name resolution|Network is unreachable|UnknownHostException/i,
  text: "The only way out is the proxy in HTTPS_PROXY, to the hosts that the call names in hosts. This program didn't use it. Make it do so, or ask with network true and no hosts.",
};
const OWN_LOCALHOST: Hint = {
  sign: /(Failed to connect to|ECONNREFUSED) (localhost|127\.0\.0\.1|::1)/,
  text: "localhost is this chat's own, where its jobs listen. For a web service on the user's machine, ask with hosts, such as [\"localhost:8080\"].",
  needsFailure: true,
};

interface Situation {
  cmd: string;
  root: string;
  restriction: "everything" | string[] | undefined;
  hasCoveredChannels: boolean;
  isCopy: boolean;
  network: boolean;
  isPlanning?: boolean;
}

export function hintsFor({
  cmd,
  root,
  restriction,
  hasCoveredChannels,
  isCopy,
  network,
  isPlanning,
}: Situation): Hint[] {
  const refusal =
    restriction === "everything" ? (isPlanning ? PLANNING : READ_ONLY) : restriction && !isCopy && PROTECTED;
  const rest = cmd.replaceAll(root, "");
  const looksOutside =
    /(^|[\s=:"'(])(~|\.\.)(\/|\s|$)|\$\{?HOME/.test(rest) || rest.includes(`${homedir()}/`);
  return [
    ...(refusal ? [refusal] : []),
    ...(refusal && WRITING_GIT.test(cmd) ? [{ text: refusal.text }] : []),
    ...(restriction === "everything" ? [NO_SOCKETS] : []),
    ...(hasCoveredChannels ? [isCopy ? COVERED_IN_COPY : COVERED_CHANNEL] : []),
    ...(restriction === "everything" && !looksOutside ? [] : [OUTSIDE]),
    ...(looksOutside ? [UNSEEN] : []),
    ...(network ? [] : [NO_WAY_OUT, OWN_LOCALHOST]),
    NO_SIGNING,
    NO_CREDENTIALS,
  ];
}

export function homeNote(written: string[]): string[] {
  if (written.length === 0) return [];
  return [
    `This wrote ${written.join(", ")} in the sandbox's home, which is not the user's home folder. They can't see it there, so keep what they need in the workspace.`,
  ];
}

/** What a command can do without a word from any program. */
export function commandNotes(cmd: string, root: string): string[] {
  return [
    /--no-(gpg-)?sign\b|gpgsign[= ]+["']?(false|no|off|0)/i.test(cmd) &&
      "This switched signing off. Tell the user that what it made is unsigned.",
    /\bmv\s[^;&|\n]*\s["']?(\/tmp|\/dev\/shm|\$\{?TMPDIR)\b[^\s;&|]*\s*($|[;&|\n])/.test(
      cmd.replaceAll(root, ""),
    ) &&
      "This /tmp is the chat's own. The user can't see it, and it is deleted with the chat, so move back what they need.",
    /^\/tmp\/[^/]+$/.test(root) &&
      /\.\.\//.test(cmd) &&
      "The folder above the workspace is the sandbox's own /tmp here, not the user's.",
  ].filter((note) => note !== false);
}
