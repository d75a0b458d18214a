import type { ReactNode } from "react";
import { attempt } from "@/lib/client/actions";
import { address, api } from "@/lib/client/api";
import { useApp } from "@/lib/client/app-store";
import { RuleText } from "../tools/rule-text";
import { Button } from "../ui/button";
import { ErrorText } from "../ui/states";
import { useFetched } from "../ui/use-fetched";
import { Item, List, Section } from "./section";

export function RulesSection(): ReactNode {
  const { data, error, reload } = useFetched(
    address("/api/rules"),
    useApp((app) => app.approvals),
  );
  return (
    <Section title="Always allowed" text="Calls that run without asking, because you said so on an approval.">
      <List empty={data ? "No rules." : "Loading…"}>
        {(data?.rules ?? []).map((rule) => (
          <Item
            key={rule.id}
            title={<RuleText rule={rule} />}
            detail={
              rule.session_id
                ? `In “${rule.session_title}”`
                : rule.workspace
                  ? `In the project ${rule.workspace}`
                  : "In all chats"
            }
          >
            <Button
              onClick={() =>
                attempt(api("DELETE", "/api/rules/{rule_id}", { rule_id: rule.id }).then(reload))
              }
            >
              Revoke
            </Button>
          </Item>
        ))}
      </List>
      <ErrorText>{error}</ErrorText>
    </Section>
  );
}
