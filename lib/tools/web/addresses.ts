import { isIPv6 } from "node:net";
import { networkInterfaces } from "node:os";
import ipaddr from "ipaddr.js";
import { unlessAborted } from "@/lib/common/abort";
import { CodedError } from "@/lib/engine/coded-error";
import { formatHost, type Host } from "@/lib/protocol/hosts";
import { resolveName } from "./resolve";

const GLOBAL_V6 = ipaddr.parseCIDR("2000::/3");

/** Whether an IP address belongs to the public internet, and can't be a way into another network. */
export function isPublicAddress(address: string): boolean {
  if (!ipaddr.isValid(address)) return false;
  const parsed = ipaddr.process(address);
  return parsed.range() === "unicast" && (parsed.kind() === "ipv4" || parsed.match(GLOBAL_V6));
}

/** A public address of this machine's own leads past its firewall. */
function isOwnAddress(address: string): boolean {
  const plain = (text: string): string => ipaddr.process(text).toString();
  return Object.values(networkInterfaces())
    .flat()
    .some((own) => own && plain(own.address) === plain(address));
}

/** The addresses of a host that may be connected to. `allowed` lists exceptions as `host:port`. */
export function permittedAddresses(host: Required<Host>, addresses: string[], allowed: string[]): string[] {
  if (allowed.includes(formatHost(host))) return addresses;
  return addresses.filter((address) => isPublicAddress(address) && !isOwnAddress(address));
}

/**
 * Resolves a host, and gives `use` each permitted address until one works. The connection goes to the very
 * address that was judged, so a second answer from DNS can't lead elsewhere.
 */
export async function withPermittedAddress<T>(
  host: Required<Host>,
  allowed: string[],
  signal: AbortSignal,
  use: (address: string) => Promise<T>,
): Promise<T> {
  const found = await unlessAborted(resolveName(withoutBrackets(host.name)), signal);
  signal.throwIfAborted();
  let failure: unknown = new CodedError(
    "address_refused",
    `${host.name} is not a public address, so it isn't reached. The user can allow it by adding ${formatHost(host)} to WEFT_FETCH_ALLOW.`,
  );
  for (const address of permittedAddresses(host, found ?? [], allowed)) {
    try {
      return await use(address);
    } catch (error) {
      signal.throwIfAborted();
      failure = error;
    }
  }
  throw failure;
}

export function withoutBrackets(name: string): string {
  return name.replace(/^\[|\]$/g, "");
}

/** As an address stands in a URL. */
export function withBrackets(address: string): string {
  return isIPv6(address) ? `[${address}]` : address;
}
