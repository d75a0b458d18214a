import { fileURLToPath } from "node:url";

/** The package's root. This file and the bundle in `dist/` both lie one folder below it. */
export const PACKAGE_ROOT = fileURLToPath(new URL("..", import.meta.url));

export const DB_FOLDER = fileURLToPath(new URL("../db", import.meta.url));
