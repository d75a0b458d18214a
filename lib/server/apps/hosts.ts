import { isIP } from "node:net";
import { hostsOfRules } from "@/lib/protocol/host-rules";
import { isAmong, isLoopbackName, parseHost } from "@/lib/protocol/hosts";
import type { RunningJobRow } from "@/lib/store/jobs";
import type { VisibleChat } from "@/lib/store/sessions/readers";
import { exactHosts } from "@/lib/tools/network/host-groups";
import { isPublicAddress, withoutBrackets } from "@/lib/tools/web/addresses";
import { confinementOf } from "../people/limits";
import type { Services } from "../services";
import type { Configuration } from "../settings/configuration";
import { rulesInChat } from "../settings/rules-in-chat";

/** The hosts that an app's pages may use: those that rules open to its job, and those of the chat's running jobs. */
export async function hostsOfApp(
  { services, configuration }: { services: Services; configuration: Configuration },
  chat: VisibleChat,
  { user_ids }: RunningJobRow,
  running: RunningJobRow[],
): Promise<string[]> {
  const { rules, people } = await configuration.current();
  const confinement = confinementOf(user_ids.flatMap((id) => people.get(id) ?? []));
  if (confinement?.network === false) return [];
  const remembered = hostsOfRules(rulesInChat(rules, chat, user_ids[0] ?? chat.user_id));
  const named = [...remembered, ...running.flatMap(({ command }) => command.hosts ?? [])];
  const hosts = await exactHosts(named, () => services.hostGroups.of(confinement ? "member" : "person"));
  return hosts.filter((host) => !isPrivate(host) || isAmong(host, services.config.WEFT_FETCH_ALLOW));
}

/** The browser resolves names itself, so only what is private by its spelling can be kept from it. */
function isPrivate(host: string): boolean {
  const name = parseHost(host)?.name ?? "";
  const address = withoutBrackets(name);
  return isLoopbackName(name) || (isIP(address) !== 0 && !isPublicAddress(address));
}
