import { delimiter, isAbsolute } from "node:path";

const PASSED_ON =
  /^(HOME|USER|LOGNAME|LANG|LANGUAGE|LC_\w+|TZ|JAVA_HOME|GOROOT|PYENV_ROOT|PYENV_VERSION|RUSTUP_HOME|SSL_CERT_(FILE|DIR))$/;

/** The server's PATH, without what npm added to start Weft. */
export function searchPath(): string[] {
  const folders = (process.env.PATH ?? "/usr/bin:/bin").split(delimiter);
  return [...new Set(folders)].filter(
    (folder) => isAbsolute(folder) && !/node_modules[\\/](\.bin|.*node-gyp-bin)$/.test(folder),
  );
}

/** An allow-list, so that no key or database address reaches a command. */
export function commandEnvironment(): NodeJS.ProcessEnv {
  const inherited = { ...process.env };
  for (const name of Object.keys(inherited)) if (!PASSED_ON.test(name)) delete inherited[name];
  return {
    LANG: "C.UTF-8",
    ...inherited,
    PATH: searchPath().join(delimiter),
    TERM: "dumb",
    NO_COLOR: "1",
    PAGER: "cat",
    GIT_TERMINAL_PROMPT: "0",
  };
}
