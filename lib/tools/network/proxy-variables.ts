const LOOPBACKS = ["localhost", "127.0.0.1", "::1"];

/**
 * What sends programs to the proxy. The chat's own loopback is reached directly, but for `namedLoopbacks`:
 * for those, the proxy tells by the port whether this machine or the chat is meant.
 */
export function proxyVariables(port: number, namedLoopbacks: string[]): Record<string, string> {
  const direct = LOOPBACKS.filter(
    (name) => !namedLoopbacks.some((named) => [name, `[${name}]`].includes(named)),
  );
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
    ...usual,
    ...Object.fromEntries(Object.entries(usual).map(([name, value]) => [name.toUpperCase(), value])),
    NODE_USE_ENV_PROXY: "1",
    YARN_HTTP_PROXY: address,
    YARN_HTTPS_PROXY: address,
    JAVA_TOOL_OPTIONS: forJava.map((setting) => `-D${setting}`).join(" "),
  };
}
