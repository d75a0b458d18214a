import type { HostGroupInfo, NamedHosts } from "@/lib/protocol/events";
import { isAmong } from "@/lib/protocol/hosts";
import type { WayOut } from "./dial";
import { expandGroups } from "./host-groups";

/** What a chat's tools know of the hosts beyond its network. */
export interface ChatHosts {
  way: WayOut;
  /** The hosts and groups that rules open at this moment. */
  remembered(): Promise<string[]>;
  groups(): Promise<HostGroupInfo[]>;
}

/** What a card says about the hosts that a call names. */
export async function describeHosts(named: string[], { groups }: ChatHosts): Promise<NamedHosts> {
  const all = await groups();
  const host_groups = all.filter(({ name, hosts }) =>
    named.some((host) => host === name || isAmong(host, hosts)),
  );
  return { hosts: expandGroups(named, all), host_groups };
}
