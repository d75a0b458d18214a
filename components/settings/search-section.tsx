import { type ReactNode, useState } from "react";
import { attempt } from "@/lib/client/actions";
import { api } from "@/lib/client/api";
import { SEARCH_SERVICES } from "@/lib/protocol/choices";
import type { SettingsInfo } from "@/lib/protocol/resources";
import { Button } from "../ui/button";
import { FormDialog } from "../ui/dialog";
import { Field, Input, Select } from "../ui/fields";
import { Item, List, Section } from "./section";

const LABELS = {
  brave: "Brave",
  tavily: "Tavily",
  exa: "Exa",
  provider: "The provider's own search",
  searxng: "SearXNG",
};
const DETAILS = {
  provider: "For chats on Anthropic, OpenAI's Responses API and OpenRouter, which bill each search",
  searxng: "From WEFT_SEARXNG_URL",
};

export function SearchSection({ chosen }: { chosen: SettingsInfo["web_search"] }): ReactNode {
  const [isChoosing, setChoosing] = useState(false);
  return (
    <Section
      title="Web search"
      text="The service behind the agent's searches. It sees each query."
      action={<Button onClick={() => setChoosing(true)}>Choose a service…</Button>}
    >
      <List empty="None, so the agent can't search.">
        {[chosen ?? []].flat().map((service) => (
          <Item
            key={service}
            title={LABELS[service]}
            detail={
              service === "provider" || service === "searxng"
                ? DETAILS[service]
                : "Its key is stored encrypted."
            }
          >
            {service !== "searxng" && (
              <Button onClick={() => attempt(api("DELETE", "/api/web-search"))}>Remove</Button>
            )}
          </Item>
        ))}
      </List>
      {isChoosing && <SearchDialog onClose={() => setChoosing(false)} />}
    </Section>
  );
}

function SearchDialog({ onClose }: { onClose(): void }): ReactNode {
  const [index, setIndex] = useState(0);
  const service = SEARCH_SERVICES[index] ?? "provider";
  return (
    <FormDialog
      title="Web search"
      action="Save"
      onSubmit={({ api_key }) => api("PUT", "/api/web-search", { body: { service, api_key } })}
      onClose={onClose}
    >
      <Field label="Service" hint={service === "provider" ? DETAILS.provider : undefined}>
        {(control) => (
          <Select {...control} onChange={({ target }) => setIndex(target.selectedIndex)}>
            {SEARCH_SERVICES.map((name) => (
              <option key={name}>{LABELS[name]}</option>
            ))}
          </Select>
        )}
      </Field>
      {service !== "provider" && (
        <Field label="API key">
          {(control) => <Input {...control} name="api_key" type="password" required />}
        </Field>
      )}
    </FormDialog>
  );
}
