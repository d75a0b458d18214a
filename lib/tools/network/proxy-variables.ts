import { parseHost } from "@/lib/protocol/hosts";
import { withoutBrackets } from "../web/addresses";
import type { Opening } from "./passage";

const LOOPBACKS = ["localhost", "127.0.0.1", "::1"];

/** With nothing open, trying again would only put off the refusal, for npm by more than a minute. */
const NO_RETRIES = {
  npm_config_fetch_retries: "0",
  PIP_RETRIES: "0",
  UV_HTTP_RETRIES: "0",
  CARGO_NET_RETRY: "0",
};

/**
 * Adds the variables that send programs to the proxy. The chat's own loopback is reached directly, unless an open host has
 * that name: then the proxy tells by the port whether this machine or the chat is meant.
 */
export function withProxy(
  env: NodeJS.ProcessEnv,
  port: number,
  { hosts, isPublicOpen }: Opening,
): NodeJS.ProcessEnv {
  const named = hosts.map((host) => withoutBrackets(parseHost(host)?.name ?? ""));
  const direct = LOOPBACKS.filter((name) => !named.includes(name));
  const address = `http://127.0.0.1:${port}`;
  const usual = { http_proxy: address, https_proxy: address, no_proxy: direct.join() };
  const forJava = [
    ...["http", "https"].flatMap((scheme) => [
      `${scheme}.proxyHost=127.0.0.1`,
      `${scheme}.proxyPort=${port}`,
    ]),
    `http.nonProxyHosts=${direct.filter((name) => name !== "::1").join("|")}`,
    // Maven reads the others only when told to, from 3.9 on.
    "aether.connector.http.useSystemProperties=true",
  ];
  return {
    ...env,
    ...usual,
    ...Object.fromEntries(Object.entries(usual).map(([name, value]) => [name.toUpperCase(), value])),
    ...(hosts.length === 0 && !isPublicOpen && NO_RETRIES),
    NODE_USE_ENV_PROXY: "1",
    YARN_HTTP_PROXY: address,
    YARN_HTTPS_PROXY: address,
    JAVA_TOOL_OPTIONS: [env.JAVA_TOOL_OPTIONS ?? [], forJava.map((setting) => `-D${setting}`)]
      .flat()
      .join(" "),
  };
}
