import { networkInterfaces } from "node:os";
import { withBrackets } from "@/lib/tools/web/addresses";
import type { Config } from "./config";

/** Where other instances reach this one. */
export function instanceUrl({ WEFT_INSTANCE_URL, WEFT_HOST, PORT }: Config): string {
  const isEverywhere = WEFT_HOST === "0.0.0.0" || WEFT_HOST === "::";
  const outer = Object.values(networkInterfaces())
    .flat()
    .find((found) => found?.family === "IPv4" && !found.internal);
  return (
    WEFT_INSTANCE_URL ??
    `http://${isEverywhere ? (outer?.address ?? "127.0.0.1") : withBrackets(WEFT_HOST)}:${PORT}`
  );
}
