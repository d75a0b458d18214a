import { Plus, RefreshCw, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { attempt } from "@/lib/client/actions";
import { api, url } from "@/lib/client/api";
import type { McpServerInfo } from "@/lib/protocol/resources";
import { plural } from "@/lib/view/format";
import { mcpServerOf, parseMcpJson } from "@/lib/view/mcp-input";
import { Button, IconButton } from "../ui/button";
import { FormDialog } from "../ui/dialog";
import { Field, Input, Textarea } from "../ui/fields";
import { ErrorText } from "../ui/states";
import { useFetched } from "../ui/use-fetched";
import { Item, List, Section } from "./section";

const PATH = "/api/mcp-servers";

function statusOf({ status, tools, error }: McpServerInfo): ReactNode {
  if (status === "failed") return <span className="text-danger">{error}</span>;
  return status === "connected" ? plural(tools.length, "tool") : "connects with the next task";
}

export function McpSection(): ReactNode {
  const { data, error, reload } = useFetched<{ servers: McpServerInfo[] }>(PATH);
  const [dialog, setDialog] = useState<"form" | "json">();
  const save = (mcpServers: Record<string, unknown>): Promise<void> =>
    api("POST", PATH, { mcpServers }).then(reload);
  const close = (): void => setDialog(undefined);
  return (
    <Section
      title="MCP servers"
      text="Their tools ask before they run. A server that Weft starts runs outside the sandbox."
      action={
        <div className="flex gap-2">
          <Button onClick={() => setDialog("json")}>Paste JSON</Button>
          <Button onClick={() => setDialog("form")}>
            <Plus size={15} /> Add a server
          </Button>
        </div>
      }
    >
      <List empty={data ? "No servers." : "Loading…"}>
        {(data?.servers ?? []).map((server) => (
          <Item
            key={server.name}
            title={server.name}
            detail={
              <>
                {server.target} · {statusOf(server)}
              </>
            }
          >
            {server.status !== "connected" && (
              <IconButton
                icon={RefreshCw}
                label={`Connect ${server.name}`}
                onClick={() => attempt(save({}))}
              />
            )}
            <IconButton
              icon={Trash2}
              label={`Remove ${server.name}`}
              onClick={() => attempt(api("DELETE", url`/api/mcp-servers/${server.name}`).then(reload))}
            />
          </Item>
        ))}
      </List>
      <ErrorText>{error}</ErrorText>
      {dialog === "form" && <ServerForm onSave={save} onClose={close} />}
      {dialog === "json" && <JsonForm onSave={save} onClose={close} />}
    </Section>
  );
}

interface FormProps {
  onSave(servers: Record<string, unknown>): Promise<void>;
  onClose(): void;
}

function ServerForm({ onSave, onClose }: FormProps): ReactNode {
  const [name, setName] = useState("");
  const [target, setTarget] = useState("");
  const [secrets, setSecrets] = useState("");
  return (
    <FormDialog
      title="Add an MCP server"
      action="Connect"
      onSubmit={async () => onSave({ [name]: mcpServerOf(target, secrets) })}
      onClose={onClose}
    >
      <Field label="Name">
        {(control) => (
          <Input {...control} required value={name} onChange={(event) => setName(event.target.value)} />
        )}
      </Field>
      <Field label="Command or URL" hint="A command line for stdio, or an address for Streamable HTTP.">
        {(control) => (
          <Input {...control} required value={target} onChange={(event) => setTarget(event.target.value)} />
        )}
      </Field>
      <Field
        label="Variables or headers"
        hint="One NAME=value on a line. They are stored encrypted and never shown again."
      >
        {(control) => (
          <Textarea
            {...control}
            rows={3}
            spellCheck={false}
            className="font-mono"
            value={secrets}
            onChange={(event) => setSecrets(event.target.value)}
          />
        )}
      </Field>
    </FormDialog>
  );
}

function JsonForm({ onSave, onClose }: FormProps): ReactNode {
  const [json, setJson] = useState("");
  return (
    <FormDialog
      title="Paste MCP servers"
      action="Connect"
      onSubmit={async () => onSave(parseMcpJson(json))}
      onClose={onClose}
    >
      <Field label="mcpServers JSON" hint="A server with a name that is already here replaces it.">
        {(control) => (
          <Textarea
            {...control}
            required
            rows={10}
            spellCheck={false}
            className="font-mono"
            value={json}
            onChange={(event) => setJson(event.target.value)}
          />
        )}
      </Field>
    </FormDialog>
  );
}
