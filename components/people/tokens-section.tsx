import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { attempt } from "@/lib/client/actions";
import { address, api } from "@/lib/client/api";
import type { TokenInfo } from "@/lib/protocol/people";
import { formatDate } from "@/lib/view/format";
import { Item, List, Section } from "../settings/section";
import { Button } from "../ui/button";
import { confirm } from "../ui/confirm";
import { FormDialog } from "../ui/dialog";
import { Field, type Fields, Input } from "../ui/fields";
import { ErrorText } from "../ui/states";
import { useFetched } from "../ui/use-fetched";
import { Secret, useSecrets } from "./secret";

export function TokensSection(): ReactNode {
  const { data, error, reload } = useFetched(address("/api/tokens"), undefined, { onFocus: true });
  const [isAdding, setAdding] = useState(false);
  const [secrets, keepSecret] = useSecrets();

  async function create({ name = "" }: Fields): Promise<void> {
    const { token } = await api("POST", "/api/tokens", { body: { name } });
    keepSecret(token.id, token.secret);
    reload();
  }
  async function revoke({ id, name }: TokenInfo): Promise<void> {
    const text = "Programs that use it stop working at once.";
    if (!(await confirm({ title: `Revoke “${name}”?`, text, action: "Revoke" }))) return;
    await api("DELETE", "/api/tokens/{token_id}", { token_id: id });
    reload();
  }
  return (
    <Section
      title="Tokens"
      text="For scripts and weft run. A token can do all that you can."
      action={
        <Button onClick={() => setAdding(true)}>
          <Plus size={15} /> New token
        </Button>
      }
    >
      <List empty={data ? "No tokens." : "Loading…"}>
        {(data?.tokens ?? []).map((token) => (
          <Item
            key={token.id}
            title={token.name}
            detail={`Made ${formatDate(token.created_at)} · ${token.last_used_at ? `last used ${formatDate(token.last_used_at)}` : "never used"}`}
            below={
              secrets[token.id] && (
                <Secret
                  label={`Token “${token.name}”`}
                  value={secrets[token.id] ?? ""}
                  hint="weft run reads it from WEFT_TOKEN."
                />
              )
            }
          >
            <Button onClick={() => attempt(revoke(token))}>Revoke</Button>
          </Item>
        ))}
      </List>
      <ErrorText>{error}</ErrorText>
      {isAdding && (
        <FormDialog title="New token" action="Create" onSubmit={create} onClose={() => setAdding(false)}>
          <Field label="Name" hint="What will use it, such as “CI”.">
            {(control) => <Input {...control} name="name" required maxLength={200} />}
          </Field>
        </FormDialog>
      )}
    </Section>
  );
}
