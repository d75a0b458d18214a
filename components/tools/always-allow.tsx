import { ChevronDown } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import type { ApprovalRequest } from "@/lib/protocol/events";
import { HOST_GROUP_LABELS } from "@/lib/protocol/hosts";
import type { Answer } from "@/lib/protocol/requests";
import { projectName } from "@/lib/view/chat-groups";
import { Button } from "../ui/button";
import { Menu } from "../ui/menu";
import type { MenuItem } from "../ui/menu-items";
import { RuleText } from "./rule-text";

interface AlwaysAllowProps {
  request: ApprovalRequest;
  project: string | undefined;
  button: ComponentProps<typeof Button>;
  allow(remembered: Pick<Answer, "remember" | "host_group">): void;
}

const LINE = "flex flex-wrap items-center gap-x-1 text-muted text-sm";

/** The rules on offer, and each group that holds one of their hosts. */
export function AlwaysAllow({
  request: { rules = [], preview },
  project,
  button,
  allow,
}: AlwaysAllowProps): ReactNode {
  if (rules.length === 0) return null;
  const named = (rules[0]?.host && preview && "host_groups" in preview && preview.host_groups) || [];
  const groups = named.filter(({ name }) => !rules.some(({ host }) => host === name));
  function menu(label: string, host_group?: Answer["host_group"]): ReactNode {
    const item = (text: string, remember: Answer["remember"]): MenuItem => ({
      label: text,
      run: () => allow({ remember, host_group }),
    });
    const items = [
      item("In this chat", "session"),
      ...(project ? [{ ...item("In this project", "workspace"), hint: projectName(project) }] : []),
      item("In all chats", "all"),
    ];
    const trigger = (
      <Button variant="quiet" {...button}>
        {label} <ChevronDown size={14} />
      </Button>
    );
    return <Menu trigger={trigger} sections={[{ items }]} />;
  }
  return (
    <>
      <div className={LINE}>
        {menu("Always allow")}
        {rules.map((offered, index) => (
          <span key={JSON.stringify(offered)}>
            {index > 0 && "and "}
            <RuleText rule={offered} />
          </span>
        ))}
      </div>
      {groups.map(({ name, hosts }) => (
        <div key={name} className={LINE}>
          {menu(`Open ${HOST_GROUP_LABELS[name]}`, name)}
          <span className="text-xs wrap-anywhere">{hosts.join(", ")}</span>
        </div>
      ))}
    </>
  );
}
