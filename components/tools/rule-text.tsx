import type { ReactNode } from "react";
import type { RuleScope } from "@/lib/protocol/events";
import { HOST_GROUP_LABELS, isHostGroup } from "@/lib/protocol/hosts";
import { CODE, Revealed } from "./revealed";

export function RuleText({ rule }: { rule: RuleScope }): ReactNode {
  const { tool, command_prefix, network, further_arguments = "harmless", workdir = "." } = rule;
  const code = (text: string): ReactNode => (
    <code className={`rounded bg-tint px-1 py-0.5 text-ink ${CODE}`}>
      <Revealed text={text} />
    </code>
  );
  const { host } = rule;
  if (host && isHostGroup(host)) return <span>reaching {HOST_GROUP_LABELS[host]}</span>;
  if (host)
    return (
      <span>
        {tool === "web_fetch" ? "fetching from" : "reaching"} {code(host)}
      </span>
    );
  if (command_prefix === null) return <span>every call of {code(tool)}</span>;
  return (
    <span>
      {further_arguments === "none" ? "exactly" : "single commands that start with"} {code(command_prefix)}
      {further_arguments === "harmless" && " and add only harmless arguments"}
      {further_arguments === "none" && workdir !== "." && <> in {code(workdir)}</>}
      {network && ", with the network"}
    </span>
  );
}
