import { existsSync } from "node:fs";
import { describeError, ellipsize, errorCode } from "@/lib/common/text";
import type { McpConfig } from "./config";

/** The status of the HTTP reply behind one of the SDK's errors. */
export function httpStatusOf(error: unknown): number | undefined {
  const code: unknown = error instanceof Error && "code" in error ? error.code : undefined;
  return typeof code === "number" && code >= 300 && code < 600 && !error?.toString().includes("MCP error")
    ? code
    : undefined;
}

/** The cause of a failure in words that say what to mend. A server may quote a secret that it rejects. */
export function explainFailure(error: unknown, config: McpConfig, secrets: string[], stderr = ""): string {
  const said = stderr.trim().split("\n").slice(-3).join(" ");
  const text = causeOf(error, config) + (said && ` It said: ${said}`);
  const hidden = secrets.flatMap((secret) => secret.split(" ")).filter((secret) => secret.length >= 8);
  return ellipsize(
    hidden.reduce((rest, secret) => rest.replaceAll(secret, "[secret]"), text),
    500,
  );
}

function causeOf(error: unknown, { command, cwd }: McpConfig): string {
  const [status, code, message] = [httpStatusOf(error), errorCode(error), describeError(error)];
  const detail = message.replace(/^.*?(POSTing to endpoint|SSE error)[^:]*:\s*(<.*)?/s, "").trim();
  if (status === 401 || status === 403)
    return `It refused access (${status}): check its Authorization header. Weft can't sign in with OAuth. ${detail}`.trim();
  if (status === 404 || status === 405)
    return `There is no MCP server at this address (${status}): check the URL's path, which often ends in /mcp.`;
  if (status && status < 400)
    return `It redirects to another host (${status}), and secrets don't follow redirects: give the final address.`;
  if (status) return `It answered with status ${status}. ${detail}`.trim();
  if (code === "ENOENT" && cwd && !existsSync(cwd)) return `Its folder ${cwd} doesn't exist (ENOENT).`;
  if (code === "ENOENT" && command) {
    const [program, ...rest] = command.split(" ");
    return `There is no such program: ${program} (ENOENT). ${rest.length > 0 ? "Put its arguments in args, not in command." : "Install it, or give its full path."}`;
  }
  if (code === "EACCES" && command) return "Its program isn't executable (EACCES).";
  if (/content type/i.test(message)) return "It answered with a page that isn't MCP: check the URL.";
  if (message === "fetch failed")
    return `It can't be reached (${code ?? describeError(Object(error).cause)}). Is it running, and is the address right?`;
  if (command && /Connection closed/.test(message)) return "Its program ended.";
  if (/aborted due to timeout/.test(message)) return "It didn't answer in time.";
  return /Zod/.test(String(Object(error).name)) ? "Its reply isn't valid MCP." : message;
}
