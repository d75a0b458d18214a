import ipaddr from "ipaddr.js";

const GLOBAL_V6 = ipaddr.parseCIDR("2000::/3");

/** Whether an IP address belongs to the public internet, and can't be a way into another network. */
export function isPublicAddress(address: string): boolean {
  if (!ipaddr.isValid(address)) return false;
  const parsed = ipaddr.process(address);
  return parsed.range() === "unicast" && (parsed.kind() === "ipv4" || parsed.match(GLOBAL_V6));
}

export function hostAndPort({ hostname, port, protocol }: URL): string {
  return `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`;
}

/** The addresses of a host that may be connected to. `allowed` lists exceptions as `host:port`. */
export function permittedAddresses(url: URL, addresses: string[], allowed: string[]): string[] {
  return allowed.includes(hostAndPort(url)) ? addresses : addresses.filter(isPublicAddress);
}
