import { Refused } from "@/lib/protocol/errors";
import type { ProviderProbe } from "@/lib/protocol/requests";
import { normaliseBaseUrl } from "@/lib/providers/base-url";
import type { Provider } from "./catalog";

/** The key and headers after a change. Stored ones are only ever sent to the server that they were entered for. */
export function secretsAfter(
  change: ProviderProbe,
  known: Provider | undefined,
): Pick<Provider, "api_key" | "headers" | "locked"> {
  const given = Object.entries(change.headers ?? {});
  const isGiven = (name: string): boolean =>
    given.some(([other]) => other.toLowerCase() === name.toLowerCase());
  const kept = Object.entries(known?.headers ?? {}).filter(([name]) => !isGiven(name));
  // Nobody can see which headers are locked, so they go once a new key or new headers are entered.
  const { sealed_key, sealed_headers } = (change.api_key === undefined && known?.locked) || {};
  const locked = {
    ...(sealed_key && { sealed_key }),
    ...(sealed_headers && given.length === 0 && { sealed_headers }),
  };
  const isLocked = Object.keys(locked).length > 0;
  const keptNames = [
    ...(isLocked || (change.api_key === undefined && known?.api_key) ? ["the key"] : []),
    ...kept.map(([name]) => name),
  ];
  const origin = new URL(normaliseBaseUrl(change.base_url, change.api)).origin;
  if (keptNames.length > 0 && origin !== URL.parse(known?.base_url ?? "")?.origin)
    throw new Refused(
      400,
      "key_required",
      `The address is that of another server, so enter ${keptNames.join(", ")} again.`,
    );
  return {
    api_key: change.api_key ?? known?.api_key,
    ...(isLocked && { locked }),
    headers: Object.fromEntries([
      ...kept,
      ...given.flatMap(([name, value]) => (value === null ? [] : [[name, value]])),
    ]),
  };
}
