/** Sets of hosts that one name opens. No host's name begins with `@`. */
export const HOST_GROUPS = ["@registries", "@github"] as const;
export type HostGroup = (typeof HOST_GROUPS)[number];

export const HOST_GROUP_LABELS: Record<HostGroup, string> = {
  "@registries": "Package registries",
  "@github": "GitHub",
};

export interface Host {
  /** In lower case. An IPv6 address has its brackets. */
  name: string;
  port?: number;
}

const HOST = /^((?:\w[\w-]{0,62}\.)*\w[\w-]{0,62}|\[[\da-f:.]+\])\.?(?::([1-9]\d{0,4}))?$/i;
const USUAL_PORTS = [443, 80];

export function isHostGroup(text: string): text is HostGroup {
  return HOST_GROUPS.some((group) => group === text);
}

/** A name or an IP address, with an optional port, and nothing that two programs could read in two ways. */
export function parseHost(text: string): Host | undefined {
  const isBareV6 = /^[\da-f]*:[\da-f]*:[\da-f:.]*$/i.test(text);
  const [, written = "", port] = (text.length <= 260 && HOST.exec(isBareV6 ? `[${text}]` : text)) || [];
  const name = URL.parse(`http://${written}`)?.hostname;
  // A URL also reads 0x7f.1 and 2130706433 as addresses.
  const isPlain = name && (name.startsWith("[") || name === written.toLowerCase());
  return isPlain && Number(port ?? 0) < 2 ** 16 ? { name, ...(port && { port: Number(port) }) } : undefined;
}

export function formatHost({ name, port }: Host): string {
  return port ? `${name}:${port}` : name;
}

/** What has to be named to reach a port of a host. */
export function nameFor({ name, port }: Host): string {
  return formatHost({ name, port: port && USUAL_PORTS.includes(port) ? undefined : port });
}

export function hostOfUrl({ hostname, port, protocol }: URL): Required<Host> {
  return { name: hostname, port: Number(port) || (protocol === "https:" ? 443 : 80) };
}

/** A host that is named without a port is open on 443 and 80. Its subdomains are other hosts. */
export function isAmong(host: string, open: string[]): boolean {
  const parsed = parseHost(host);
  return open.includes(host) || (parsed !== undefined && open.includes(nameFor(parsed)));
}

export function isLoopbackName(name: string): boolean {
  return /^((.+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/.test(name);
}
