import { resolve } from "node:path";
import { PACKAGE_ROOT } from "@/db/location";

/** `npm run` moves to the package's root, but a relative path means where the person stood. */
export function typedPath(path: string): string {
  const viaScript = process.env.npm_command === "run" || process.env.npm_command === "run-script";
  return resolve(
    viaScript && process.cwd() === resolve(PACKAGE_ROOT) ? (process.env.INIT_CWD ?? "") : "",
    path,
  );
}
